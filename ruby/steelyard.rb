# frozen_string_literal: true

require_relative "steelyard/native"
require_relative "steelyard/checking"
require_relative "steelyard/fuzzing"
