# frozen_string_literal: true

RSpec.describe "returns" do
  it "checks only the results that someone may use, against the union of the tags" do
    expect_findings(<<~'RUBY')
      class Door
        # @return [Integer]
        def initialize = "ignored"
        # @return [Integer]
        def width=(width); width.to_s; end
        # @return [Integer]
        def []=(key, value); [key, value]; end
        # @return [void]
        def slam = 1
        # @return [undefined]
        def creak = 1
        def open? = nil
        # @return whether it is shut
        def shut? = nil
        # @return [String] a name
        # @return [nil] if it has none
        def name(value) = value
        # @return [Boolean]
        def ==(other) = other
        # @return [self]
        def twin(value) = value
        # @return [self]
        def self.build = new
      end
      door = Door.build
      door.send(:width=, 1); door.send(:[]=, 1, 2); door.slam; door.creak; door.open?; door.shut?
      door.name("a"); door.name(nil); door.twin(door); door.twin(door.dup)
      door.name(:a) #~ return Door#name
      _ = door == 1 #~ return Door#==
      door.twin("door") #~ return Door#twin
    RUBY
  end

  it "never takes an unwinding for a return" do
    expect_findings(<<~'RUBY')
      require "timeout"
      class Ways
        include Enumerable
        # @return [Integer]
        def each; yield 1; yield 2; 0; end
        # @return [Integer]
        def fail = raise("no")
        # @return [Integer]
        def leap = throw(:out, "far")
        # @return [Integer]
        def nap = sleep
        # @return [Integer]
        def sink = sink
        # @return [Integer]
        def with_default(value = fail) = value
        # @return [Integer]
        def cleans_up
          yield
        ensure
          return if @never
        end
        # @return [Integer]
        def spin = (1 while true)
      end
      ways = Ways.new
      (ways.fail rescue 0); catch(:out) { ways.leap }; (ways.with_default rescue 0)
      p ways.each { break "early" }, ways.first, ways.lazy.map(&:to_s).first(1), ways.take_while { false }
      p ways.cleans_up { break "early" }, (ways.cleans_up { raise "no" } rescue 0)
      (Timeout.timeout(0.01) { ways.nap } rescue 0); (Timeout.timeout(0.01) { ways.spin } rescue 0)
      Thread.new { ways.nap }.tap { Thread.pass until _1.stop? }.kill.join
      begin; ways.sink; rescue SystemStackError; puts "deep"; end
    RUBY
  end

  it "sees a nil that is really returned" do
    expect_findings(<<~'RUBY')
      class Ways
        # @return [Integer]
        def plain = nil
        # @return [Integer]
        def early(flag)
          return unless flag

          1
        end
        # @return [Integer]
        def rescued
          raise "no"
        rescue RuntimeError
          nil
        end
        # @return [Integer]
        def passed_on = [].first
        # @return [Integer]
        def from_block = [1].each { return _1.to_s }
      end
      ways = Ways.new
      ways.plain #~ return Ways#plain
      ways.early(false) #~ return Ways#early
      ways.rescued #~ return Ways#rescued
      ways.passed_on #~ frames: return Ways#passed_on
      ways.from_block #~ return Ways#from_block
    RUBY
  end
end
