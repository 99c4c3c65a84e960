# frozen_string_literal: true

# Required ahead of the script that `steelyard run` runs.

require_relative "checking"

Steelyard::Native.join(ENV.delete("STEELYARD_SPOOL"))
