# Grades a class on a matrix of runners. Put it in .github/workflows of a PRIVATE
# repository that holds a Linux build of nabla, assignment/ and submissions.zip.
name: Grade the class
on: workflow_dispatch
permissions:
  contents: read
jobs:
  grade:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install 'numpy>=1.24,<3'
      - run: chmod +x nabla && ./nabla grade submissions.zip --assignment assignment --shard "$SHARD" --out shard
        env:
          SHARD: ${{ strategy.job-index }}/${{ strategy.job-total }}
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ strategy.job-index }}
          path: shard
          include-hidden-files: true
          overwrite: true
          retention-days: 7
  merge:
    needs: grade
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: shards
      - run: chmod +x nabla && ./nabla merge shards/* --out results
      - uses: actions/upload-artifact@v4
        with:
          name: results
          path: results
          overwrite: true
