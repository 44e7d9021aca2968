paths:
  .github/workflows/benchmark.yml:
    ignore:
      # GitHub has these two; actionlint 1.7.12 does not know them.
      - property "workflow_(repository|sha)" is not defined
