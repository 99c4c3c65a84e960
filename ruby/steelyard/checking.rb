# frozen_string_literal: true

require_relative "native"
require_relative "findings"

# Holds a running program to the types in its YARD comments.
module Steelyard
  # How long a call waits for the logger, which may need a lock that the caller holds.
  LISTENER_PATIENCE = 1
  private_constant :LISTENER_PATIENCE

  @started = nil

  class << self
    # Starts checking the code that is loaded, and all that will be.
    # @param options [Hash] the keys of `.steelyard.yml`; `on_violation` may also be a Logger or a callable
    # @return [void]
    # @raise [Error] if checking has already started, or there is nothing to check
    def start(**options)
      raise Error, "checking has already started; call Steelyard.stop first, or use Steelyard.check" if @started

      @started = open_session(options)
      nil
    end

    # Stops checking, and leaves the program as it was.
    # @return [Report]
    # @raise [Error] if checking has not started
    def stop
      session = @started or raise Error, "checking has not started; call Steelyard.start first"
      @started = nil
      Native.close(session)
    end

    # Checks while the block runs.
    # @param options [Hash] as for {start}
    # @return [Report]
    def check(**options)
      raise ArgumentError, "Steelyard.check needs a block" unless block_given?

      session = open_session(options)
      begin
        yield
      ensure
        report = Native.close(session)
      end
      report
    end

    private

    # @param options [Hash]
    # @return [Integer]
    def open_session(options)
      target = options[:on_violation]
      return Native.open(options, nil) unless target.respond_to?(:call) || target.respond_to?(:add)

      Native.open(options.merge(on_violation: :log), listener(target))
    end

    # Ruby runs no hooks on a thread that is inside one, and an autoloader needs its own. So the
    # program's code runs on another thread, where its errors cannot reach the offending call either.
    # @param target [#call, #add]
    # @return [Proc]
    def listener(target)
      lambda do |violation|
        Thread.new do
          target.respond_to?(:call) ? target.call(violation) : target.warn("steelyard: #{violation}")
        rescue StandardError => e
          warn "steelyard: `on_violation` raised #{e.class}: #{e.message}"
        end.join(LISTENER_PATIENCE)
      end
    end
  end

  # Finalizers run after every `at_exit`, where test frameworks do all their work.
  ObjectSpace.define_finalizer(Native, proc { Native.wind_up })
end
