# frozen_string_literal: true

RSpec.describe "a checked program" do
  let(:everything) { <<~'RUBY' }
    require "set"
    class Box
      # @return [Integer]
      attr_accessor :size
      # @param items [Array<Box>, Set<Symbol>, Hash{Symbol => String}]
      # @param mark [Symbol]
      # @option extra [Integer] :count
      # @yieldparam size [Integer]
      # @return [Box]
      def fill(items, mark = "none", **extra) = (yield 1; self)
      # @overload pick(id)
      #   @param id [Integer]
      #   @return [Integer]
      def pick(*ids) = ids.first
    end
    def exercise
      box = Box.new
      box.size = 1
      [[box], Set[:a], { a: "b" }].each { |items| box.fill(items, count: 1) { |_size| } }
      box.pick(box.size)
    end
  RUBY

  it "passes and fails alike under GC stress and compaction" do
    expect_findings(everything + <<~'RUBY')
      GC.stress = true
      exercise
      Box.new.fill({ a: [1] }) { |_size| } #~ param Box#fill items
      GC.stress = false
      GC.verify_compaction_references(toward: :empty, (RUBY_VERSION < "3.2" ? :double_heap : :expand_heap) => true)
      exercise
      Box.new.pick("1") #~ overload Box#pick
    RUBY
  end

  it "allocates no object in a passing call" do
    project.write("script.rb" => <<~'RUBY')
      require "set"
      class Box
        # @return [Integer]
        attr_accessor :size
        # @param a [Integer, String]
        # @param b [#each]
        # @param c [Hash{Symbol => Array<Box>}]
        # @param d [Set<Symbol>]
        # @option c [Array] :x
        # @yieldparam size [Integer]
        # @return [self]
        def fill(a, b = nil, c:, d:) = (yield 1; self)
        # @overload pick(id)
        #   @param id [Integer]
        #   @return [Integer]
        def pick(id) = id
      end
      box, table, set, text = Box.new, { x: [Box.new] }, Set[:a], "a"
      counts = Array.new(2) do
        before = GC.stat(:total_allocated_objects)
        100.times { box.size = box.pick(1); box.fill(text, set, c: table, d: set) { |size| size }; box.fill(box.size, c: table, d: set) {} }
        GC.stat(:total_allocated_objects) - before
      end
      p counts.last
    RUBY
    expect(project.steelyard("run", "script.rb", env: { "STEELYARD_PORTABLE" => nil })).to have_attributes(out: "0\n", exit: 0)
  end

  it "works in threads, fibers and forks, beside other TracePoints and Coverage" do
    result = expect_findings(<<~'RUBY', files: { "lib/one.rb" => "# @param value [Integer]\ndef one(value)\n  value\nend\n" })
      require "coverage"
      Coverage.start(lines: true)
      require_relative "lib/one"
      calls = 0
      TracePoint.new(:call) { calls += 1 if _1.method_id == :one }.enable { one(1) }
      4.times.map { Thread.new { 500.times { one(1); one("t"); Thread.pass } } }.each(&:join) #~ param Object#one value
      Fiber.new { one(:fiber) }.resume #~ param Object#one value
      Process.wait(fork { 2.times { one(1.5) } }) #~ param Object#one value
      Process.wait(fork { one(nil); exit! }) #~ param Object#one value
      p calls, Coverage.result.values.first[:lines]
    RUBY
    counts = result.report["violations"].to_h { _1.values_at("actual", "count") }
    expect(counts).to eq("String" => 2000, "Symbol" => 1, "Float" => 2, "NilClass" => 1)
  end

  it "leaves other Ractors alone" do
    project.write("script.rb" => <<~'RUBY')
      Warning[:experimental] = false
      # @param value [Integer]
      def one(value) = value
      others = Array.new(2) { Ractor.new { 20_000.times { one("other") }; :done } }
      20_000.times { one(1) }
      p others.map { _1.respond_to?(:value) ? _1.value : _1.take }
    RUBY
    result = project.json("run", "script.rb")
    expect(result).to have_attributes(out: "[:done, :done]\n", exit: 0)
    expect(result.warnings).to eq(RUBY_VERSION < "4" ? ["ractor"] : [])
  end

  it "is checked with YJIT on", if: defined?(RubyVM::YJIT) && RUBY_VERSION >= "3.2" do
    project.write("script.rb" => "#{everything}class Box\n#{<<~'RUBY' * 4}end\n200.times { exercise }\nBox.new.again(nil)\n")
      # @param value [Integer]
      def again(value) = value
    RUBY
    expect(project.json("run", "script.rb", env: { "RUBYOPT" => "--yjit" }).findings).to eq(["param Box#again value"])
  end

  it "lets a timeout through while the program's own is_a? runs" do
    expect_findings(<<~'RUBY')
      require "timeout"
      class Slow
        def is_a?(_) = (sleep 0.05; true)
      end
      # @param text [String]
      def take(text) = sleep(1)
      p((Timeout.timeout(0.01) { take(Slow.new) } rescue $!.class))
    RUBY
  end

  it "renders a value without its inspect, briefly, and without secrets" do
    project.write("script.rb" => <<~'RUBY')
      class Loud
        def initialize = (@name, @password, @ring = "a\e[0m", "hunter2", self)
        def inspect = abort("inspected")
      end
      # @param value [Integer]
      def take(value) = nil
      # @param api_token [Integer]
      def hide(api_token) = nil
      deep = 100_000.times.reduce([]) { |inner, _| [inner] }
      [Loud.new, "é\xFF" * 1000, deep, { secret: "hunter2", 1 => 2..3 }, Struct.new(:a).new(Time.at(0).utc)].each { take(_1) }
      hide("hunter2")
    RUBY
    values = project.json("run", "script.rb").report["violations"].to_h { [_1.values_at("name", "actual").join(" "), _1["value"]] }
    expect(values).to match(
      "value Loud" => start_with('#<Loud @name="a\e[0m", @password=[hidden], @ring=#<Loud'),
      "value String" => match(/\A"(é\\xFF)+é?\.\.\."\z/), "value Array" => "[[[[...]]]]",
      "value Hash" => "{secret: [hidden], 1 => 2..3}", "value Struct" => "#<Struct a=1970-01-01 00:00:00 UTC>",
      "api_token String" => "[hidden]"
    )
  end

  it "ends on values that contain themselves or nest deeply, even on a fiber's small stack" do
    project.write("script.rb" => <<~'RUBY')
      require "set"
      require "delegate"
      # @param value [Array<Array<Integer>>, Hash{Symbol => Hash{Symbol => Integer}}, Set<Set<Integer>>]
      # @return [Integer]
      def take(value = [[]]) = value
      def untyped(value) = value
      wrappers = [-> { [_1] }, -> { { a: _1 } }, -> { SimpleDelegator.new(_1) }, -> { Struct.new(:a).new(_1) }]
      deep = wrappers.first(3).map { |wrap| 50_000.times.reduce(1) { |inner, _| wrap.(inner) } }
      rings = [[].tap { _1 << _1 }, {}.tap { _1[:a] = _1 }, Set.new.compare_by_identity.tap { _1 << _1 }, wrappers[3].(1).tap { _1.a = _1 }]
      Fiber.new { (deep + rings).each { take(_1); untyped(_1) } }.resume
      puts "done"
    RUBY
    result = project.json("run", "--infer", "script.rb")
    expect(result).to have_attributes(out: "done
", exit: 1)
    expect(result.report["violations"].map { _1["actual"] }.uniq).to contain_exactly("Array", "Hash", "Set", "Struct")
  end

  it "drops to a rotating window after many huge collections, and says so" do
    expect_findings(<<~'RUBY')
      # @param list [Array<Integer>]
      def sum(list) = nil #~ warning: partly_checked Object#sum
      list = Array.new(50_000, 1)
      200.times { sum(list) }
      list[40_000] = "late"
      1000.times { sum(list) } #~ param Object#sum list
    RUBY
  end

  it "stops after the program has aimed a TracePoint of its own at a define_method" do
    project.write("lib/box.rb" => "class Box\n  # @param size [Integer]\n  define_method(:grow) { |size| size }\nend\n")
    expect(project.ruby("-rsteelyard", "-r./lib/box", "-e", <<~'RUBY')).to have_attributes(out: ":grow\n1\n", exit: 0)
      aim = -> { TracePoint.new(:call) { p _1.method_id }.enable(target: Box.instance_method(:grow)) { Box.new.grow(1) } }
      Steelyard.check { aim.call }
      GC.start
      p Steelyard.check { Box.new.grow("1") }.violations.size
    RUBY
  end
end
