# frozen_string_literal: true

RSpec.describe Steelyard do
  before do
    project.write("lib/cart.rb" => <<~'RUBY')
      class Cart
        # @return [Integer]
        attr_reader :size
        # @param count [Integer]
        def add(count) = count
        # @return [Integer]
        def total = nil
        # @!method tag(name)
        #   @param name [Symbol]
        define_method(:tag) { |name| name }
      end
      class Basket < Cart
        def add(how_many) = how_many
      end
    RUBY
  end

  def output_of(source)
    result = project.write("script.rb" => "require 'steelyard'\n#{source}").ruby("-w", "-Ilib", "script.rb")
    expect(result).to have_attributes(err: "", exit: 0)
    result.out.lines(chomp: true)
  end

  %w[before after].each do |order|
    it "checks code loaded #{order} the start, and nothing after the stop" do
      expect(output_of(<<~RUBY)).to eq(%w[Cart#size Cart#add Cart#tag Basket#add nil 4])
        #{["require 'cart'", "Steelyard.start"].rotate(order == "before" ? 0 : 1).join("\n")}
        Cart.new.size; Cart.new.add("1"); Cart.new.tag("a"); Basket.new.add("1")
        report = Steelyard.stop
        Cart.new.total
        puts report.violations.map(&:method)
        p RubyVM::InstructionSequence.of(Cart.instance_method(:size)), report.to_h[:coverage][:called]
      RUBY
    end
  end

  it "checks the rest of the file that starts it" do
    expect(output_of(<<~'RUBY')).to eq(["Object#late was given nil for `value`: expected Integer, got nil (script.rb:4, called from script.rb:5)"])
      Steelyard.start(paths: __FILE__)
      # @param value [Integer]
      def late(value) = value
      late(nil)
      puts Steelyard.stop.violations
    RUBY
  end

  it "nests checks, and stops when the block raises" do
    expect(output_of(<<~'RUBY')).to eq(["[1, 3]", "boom", "0"])
      require "cart"
      inner = nil
      outer = Steelyard.check { inner = Steelyard.check { Cart.new.add("1") }; Cart.new.tag(1); Cart.new.size }
      p [inner, outer].map { _1.violations.size }
      begin; Steelyard.check { raise "boom" }; rescue => e; puts e.message; end
      p ObjectSpace.each_object(TracePoint).count(&:enabled?)
    RUBY
  end

  it "reads a file again when it changes, and lets its old classes go" do
    expect(output_of(<<~'RUBY')).to eq(['["Symbol", "Integer"]', "true"])
      Steelyard.start
      reload = -> { %i[Cart Basket].each { Object.send(:remove_const, _1) if Object.const_defined?(_1) }; load "cart.rb" }
      30.times { reload.call; Cart.new.add(1); Basket.new.add(1); Cart.new.tag(:a) }
      File.write("lib/cart.rb", "\n#{File.read("lib/cart.rb").sub("count [Integer]", "count [String]")}")
      reload.call
      Cart.new.add("1"); Basket.new.add(1)
      File.write("lib/fresh.rb", "# @param a [String]\ndef fresh(a) = a\n")
      require "fresh"
      fresh(:a)
      p Steelyard.stop.violations.map(&:actual).reverse
      3.times { GC.start }
      p ObjectSpace.each_object(Class).count { _1.name == "Cart" } < 10
    RUBY
  end

  it "leaves the program's own TracePoints running when it stops" do
    expect(output_of(<<~'RUBY')).to eq(["Later"])
      require "cart"
      TracePoint.trace(:class) { puts _1.self }
      Steelyard.check { Cart.new.tag(:a) }
      class Later; end
    RUBY
  end

  it "does not grow over a thousand starts and stops" do
    objects, kilobytes = output_of(<<~'RUBY').map(&:to_i)
      require "cart"
      measure = lambda do |cycles|
        cycles.times { Steelyard.check { Cart.new.size; Cart.new.add("1"); Cart.new.tag(:a) } }
        3.times { GC.start }
        [GC.stat(:heap_live_slots), File.read("/proc/self/status")[/VmRSS:\s*(\d+)/, 1].to_i]
      end
      before = measure.call(200)
      puts measure.call(1000).zip(before).map { _1 - _2 }
    RUBY
    expect([objects, kilobytes]).to match([be < 500, be < 3000])
  end

  it "logs each new violation once, as it happens, across threads and forks" do
    expect(output_of(<<~'RUBY')).to match([/WARN.*Cart#add was given a String/, "between", /Cart#add was given a Symbol/])
      require "cart"
      require "logger"
      $stdout.sync = true
      Steelyard.start(on_violation: Logger.new($stdout))
      4.times.map { Thread.new { 100.times { Cart.new.add("1") } } }.each(&:join)
      puts "between"
      2.times { Process.wait(fork { Cart.new.add("1"); Cart.new.add(:one) }) }
    RUBY
  end

  it "hands violations to a callback, whose errors stay its own" do
    result = project.ruby("-Ilib", "-rsteelyard", "-rcart", "-e", <<~'RUBY')
      Steelyard.start(on_violation: ->(violation) { puts violation.name; raise "oops" })
      p Cart.new.add("1")
    RUBY
    expect(result).to have_attributes(out: %(count\n"1"\n), err: include("oops"), exit: 0)
  end

  it "raises at each offending call, if asked to" do
    expect(output_of(<<~'RUBY')).to eq(%w[count count return 1 [2,1]])
      require "cart"
      Steelyard.start(on_violation: :raise)
      2.times { Cart.new.add("1") rescue puts $!.violation.name }
      begin; Cart.new.total; rescue Steelyard::ViolationError => e; puts e.violation.kind; end
      p Cart.new.add(1)
      puts "[#{Steelyard.stop.violations.map(&:count).join(",")}]"
    RUBY
  end

  it "unhooks a hot, clean method if asked to, and no other" do
    expect(output_of(<<~'RUBY')).to eq(['["Cart#total", "Basket#add"]', '["partly_checked Cart#add"]', "true"])
      require "cart"
      Steelyard.start(unhook_after: 50)
      cart = Cart.new
      500.times { cart.add(1); cart.total }
      (Thread.list - [Thread.main]).each(&:join)
      cart.add("unseen"); cart.total; Basket.new.add("seen")
      report = Steelyard.stop
      p report.violations.map(&:method), report.warnings.map { "#{_1.kind} #{_1.method}" }, report.violations.first.count == 501
    RUBY
  end

  it "explains misuse" do
    expect(output_of(<<~'RUBY')).to match([/not started/, /unknown key `pahts`; did you mean `paths`/, /no file matches none/, /already/])
      [-> { Steelyard.stop }, -> { Steelyard.start(pahts: []) }, -> { Steelyard.start(paths: "none/*.rb") },
       -> { 2.times { Steelyard.start } }].each { |misuse| misuse.call rescue puts $!.message }
    RUBY
  end

  it "loads no library of its own into the program" do
    loaded = project.ruby("-e", 'before = $LOADED_FEATURES.dup; require "steelyard"; Steelyard.start; puts $LOADED_FEATURES - before')
    expect(loaded.out.lines.grep_v(/\A#{Regexp.escape(ROOT)}/)).to be_empty
  end

  describe ".valid?" do
    {
      "Array<Integer, nil>" => [[[], [1, nil]], [[1, "2"], nil, { 1 => 1 }]],
      "Array(String, Integer)" => [[["a", 1]], [[1, "a"], ["a"], ["a", 1, 2]]],
      "Array<(Symbol, Integer)>" => [[[[:a, 1]], [:a, 1]], [[[1, :a]]]],
      "Hash{Symbol => Array<String>}" => [[{}, { a: ["b"] }], [{ "a" => [] }, { a: [1] }]],
      "Range<Integer>" => [[1..2, (1..), 1..Float::INFINITY], ["a".."b", 1]],
      "Class<Numeric>" => [[Integer, Numeric], [String, 1]],
      "#each & #size" => [[[], {}], [1, nil]],
      ":a, \"b\", 0, 1.5" => [[:a, "b", 0, 1.5], [:b, "a", 1, 0.0]],
      "Enumerable<Integer>" => [[["a"], Enumerator.new { raise }], [1]],
      "Boolean" => [[true, false], [nil, 0]]
    }.each do |type, (good, bad)|
      it "knows #{type}" do
        expect(good).to all(satisfy { Steelyard.valid?(_1, type) })
        expect(bad).to all(satisfy { !Steelyard.valid?(_1, type) })
      end
    end

    it "looks at every element, however often it is asked" do
      list = Array.new(100_000, 1) << "last"
      expect(Array.new(100) { Steelyard.valid?(list, "Array<Integer>") }).to all(be(false))
    end

    it "refuses a type that it cannot judge" do
      expect { Steelyard.valid?(1, "Array<") }.to raise_error(Steelyard::Error, /cannot read the type "Array<"/)
      expect { Steelyard.valid?(1, "Nowhere") }.to raise_error(Steelyard::Error, /`Nowhere`.*names no class/)
      expect { Steelyard.valid?(1, "#{"Array<" * 40}A#{">" * 40}") }.to raise_error(Steelyard::Error, /limit of 32 levels/)
    end
  end
end
