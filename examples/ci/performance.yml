# Measures every change on a machine of your own, fails one that is slower, and publishes the
# history on GitHub Pages. Copy this file to .github/workflows/ and performance.sh to ci/, and edit
# the Build and Measure steps. The runner needs perigee on its PATH.
name: Performance

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  PERFORMANCE_HOME: /var/lib/perigee/${{ github.repository }}
  REPEATS: 5
  FAIL_ABOVE: 5%

jobs:
  measure:
    # A fork can edit this line: also require approval for outside contributors' workflows.
    if: github.event_name == 'push' || github.event.pull_request.head.repo.full_name == github.repository
    # Give these labels to one runner only, so that jobs take turns and times are comparable.
    runs-on: [self-hosted, linux]
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build
        run: ci/performance.sh build make
      - name: Measure
        id: measure
        run: ci/performance.sh measure small mpirun -n 2 ./app
      - name: Compare with main
        run: ci/performance.sh compare
      # A regression on main belongs in the history too.
      - name: Record
        id: record
        if: ${{ !cancelled() && github.event_name == 'push' && steps.measure.outcome == 'success' }}
        run: ci/performance.sh record
      - name: Make the dashboard
        id: publish
        if: ${{ !cancelled() && steps.record.outcome == 'success' }}
        run: ci/performance.sh publish
      - uses: actions/upload-pages-artifact@v3
        id: upload
        if: ${{ !cancelled() && steps.publish.outcome == 'success' }}
        with:
          path: ${{ env.PERFORMANCE_HOME }}/site
    outputs:
      upload: ${{ steps.upload.outcome }}

  deploy:
    needs: measure
    if: ${{ !cancelled() && needs.measure.outputs.upload == 'success' }}
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/deploy-pages@v4
        id: deployment
