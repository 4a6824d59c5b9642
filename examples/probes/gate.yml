# Copy this to .github/workflows/ in the repository of your agent.
name: Probe gate

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: probe-gate-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  gate:
    # A pull request from a fork gets no secrets, and can't be commented on with this token.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      # Deploy the pull request's preview before the gate, and wait until it answers.

      - name: Fetch Holdout
        uses: actions/checkout@v4
        with:
          repository: ${{ vars.HOLDOUT_REPOSITORY }}
          path: holdout
          persist-credentials: false

      - uses: actions/setup-go@v5
        with:
          go-version-file: holdout/go.mod
          cache-dependency-path: holdout/go.sum

      - name: Build Holdout
        run: go -C holdout install ./cmd/holdout

      - name: Compare the preview with production
        env:
          HOLDOUT_HUB_TOKEN: ${{ secrets.HOLDOUT_HUB_TOKEN }}
          HUB: ${{ vars.HOLDOUT_HUB }}
          CANDIDATE: https://pr-${{ github.event.pull_request.number }}.preview.example.com/ask
        run: holdout probe gate --hub "$HUB" --target support --candidate "$CANDIDATE" --junit gate.xml --markdown gate.md

      # The comment quotes the agent's answers, so it goes from file to API and is never part of a command.
      - name: Post the comment
        if: ${{ !cancelled() && hashFiles('gate.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file gate.md

      - name: Keep the JUnit file
        if: ${{ !cancelled() && hashFiles('gate.xml') != '' }}
        uses: actions/upload-artifact@v4
        with:
          name: probe-gate
          path: gate.xml
