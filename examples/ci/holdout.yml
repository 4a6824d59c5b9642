# Copy this to .github/workflows/ in the repository that has your agent, holdout.yaml and holdout.baseline.json.
name: holdout

on:
  pull_request:

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: holdout-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      # Set the two repository variables to where your copy of Holdout's source is, and the tag to use.
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.HOLDOUT_REPOSITORY }}
          ref: ${{ vars.HOLDOUT_REF }}
          path: .holdout-source
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: .holdout-source/go.mod
          cache-dependency-path: .holdout-source/go.sum
      - name: Install Holdout
        run: go -C .holdout-source install ./cmd/holdout

      - name: Build the copy, and run every duty
        run: holdout nightly --build --baseline holdout.baseline.json --no-alerts --junit reports/junit.xml --markdown reports/summary.md
        env:
          HOLDOUT_SECRET_KEY: ${{ secrets.HOLDOUT_SECRET_KEY }}
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}

      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('reports/summary.md') != '' }}
        run: cat reports/summary.md >> "$GITHUB_STEP_SUMMARY"
      # A pull request from a fork has no right to comment.
      - name: Comment on the pull request
        if: ${{ !cancelled() && hashFiles('reports/summary.md') != '' && github.event.pull_request.head.repo.full_name == github.repository }}
        run: gh pr comment "$NUMBER" --body-file reports/summary.md
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: holdout-reports
          path: reports/
