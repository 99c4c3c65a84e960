AllCops:
  TargetRubyVersion: 3.1
  NewCops: enable
  SuggestExtensions: false
  Exclude:
    - target/**/*
    - ruby/steelyard/[0-9]*/**/*

Style/StringLiterals:
  EnforcedStyle: double_quotes

Style/StringLiteralsInInterpolation:
  EnforcedStyle: double_quotes

Metrics/BlockLength:
  Exclude:
    - tests/**/*
    - benches/**/*

Metrics/MethodLength:
  Max: 15

Metrics/AbcSize:
  Max: 24

Metrics/CyclomaticComplexity:
  Max: 8
