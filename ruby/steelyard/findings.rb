# frozen_string_literal: true

module Steelyard
  # A way in which the program broke its tags. The fields are those of the JSON report, and a one-line `message`.
  # rubocop:disable Lint/StructNewOverride
  Violation = Struct.new(:kind, :method, :name, :expected, :actual, :value, :count, :file, :line,
                         :callers, :tests, :tag, :element, :suggestion, :observed, :reproduce, :fuzz, :message,
                         keyword_init: true) do
    alias_method :to_s, :message
  end

  # Something that could not be judged.
  Warning = Struct.new(:kind, :method, :message, :file, :line, keyword_init: true) do
    alias_method :to_s, :message
  end
  # rubocop:enable Lint/StructNewOverride

  # Raised at an offending call under `on_violation: :raise`.
  class ViolationError
    # @return [Violation]
    attr_reader :violation
  end
end
