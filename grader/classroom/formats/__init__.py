"""Archives, sheets, dates, names and numbers, as people and programs write them."""
