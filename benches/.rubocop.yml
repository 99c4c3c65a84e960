inherit_from: ../.rubocop.yml

# Commands, programs and expected messages stay on one line.
Layout/LineLength:
  Max: 160
