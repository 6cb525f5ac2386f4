"""The names that your steps share with the assistant, which is in runtime/."""
