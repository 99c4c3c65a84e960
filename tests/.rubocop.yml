inherit_from: ../.rubocop.yml

# Commands, programs and expected messages stay on one line.
Layout/LineLength:
  Max: 160

# Each expectation counts for several calls.
Metrics/AbcSize:
  Max: 35
