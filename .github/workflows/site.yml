name: Publish the site

# Run it from the Actions tab. To publish on every push, add `push: {branches: [main]}`.
on:
  workflow_dispatch:
    inputs:
      course:
        description: The course file's path. Leave it empty for the whole lab.

permissions:
  contents: read
  pages: write
  id-token: write

concurrency: pages

jobs:
  publish:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: make site OUT=site COURSE="$COURSE_FILE"
        env:
          COURSE_FILE: ${{ inputs.course }}
      - uses: actions/upload-pages-artifact@v4
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v4
