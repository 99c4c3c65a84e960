# frozen_string_literal: true

require "timeout"

RSpec.describe "Steelyard.forall" do
  include_context "with properties"

  def values_seen(**options) = [].tap { |seen| Steelyard.forall("Array<Integer>", **options) { seen << _1 } }

  it "runs 100 cases, or as many as it is told" do
    expect([values_seen.size, values_seen(cases: 7).size]).to eq [100, 7]
    expect(Steelyard.forall("Integer", cases: 3) { true }).to have_attributes(cases: 3, to_s: "3 cases passed")
  end

  it "gives the same cases for a seed of any size, and others for another" do
    runs = [1, 1, 2, -1, 2**100, nil, nil].map { values_seen(seed: _1) }
    expect(runs[0]).to eq runs[1]
    expect(runs.uniq.size).to eq 6
  end

  it "starts small and grows" do
    sizes = (1..20).map { values_seen(seed: _1).map(&:size) }.transpose.map(&:sum)
    expect(sizes.last(10).sum).to be > sizes.first(10).sum * 3
  end

  it "passes any number of arguments" do
    expect(falsify(*["Integer"] * 20) { |*all| all.last < 3 }.arguments).to eq [*[0] * 19, 3]
  end

  it "leaves the program's random numbers alone" do
    srand(5)
    expected = Random.new(5).rand
    Steelyard.forall("Float", "String") { true }
    expect(rand).to eq expected
  end

  describe "a failure" do
    it "shows the shrunk arguments by name, the error, and how to replay it" do
      failure = falsify("Integer", "String", seed: 9, cases: 100) { |count, word| count < 5 || raise(KeyError, word) }
      expect(failure).to have_attributes(arguments: [5, ""], sources: ["5", '""'], seed: 9, cause: be_a(KeyError))
      expect(failure.message).to include("  count = 5\n  word = \"\"\n", "KeyError", "pass `seed: 9` to forall")
      expect(failure.backtrace).to eq failure.cause.backtrace
    end

    it "comes of nil as of false" do
      expect(falsify("Integer") { nil }.message).to include "The block returned nil."
    end

    it "comes of errors that are no StandardError" do
      expect(falsify("Integer") { raise NotImplementedError }.cause).to be_a NotImplementedError
    end

    it "counts every run of the block after the first failure" do
      answers = []
      failure = falsify("Array<Integer>") { (answers << (_1.sum < 50)).last }
      expect(failure.shrink_evaluations).to eq answers.size - answers.index(false) - 1
    end

    it "shows the arguments as they were before the block changed them" do
      given = Gen.constant({ list: [+"a"] })
      failure = falsify("Array<Integer>", "String", given) do |list, text, hash|
        hash[:list].first << (text << "!")
        list.size.tap { list.clear } < 2
      end
      expect(failure.arguments).to eq [[0, 0], "", { list: ["a"] }]
      expect(failure.message).to include "list = [0, 0]"
    end

    it "survives an argument whose inspect raises" do
      rude = Class.new { def inspect = raise("no") }
      expect(falsify(Gen.boolean.map { rude.new }) { false }.message).to include "Class.new(Object).allocate"
    end

    it "keeps to the same failure while shrinking" do
      (1..10).each do |seed|
        first = nil
        failure = falsify(Gen.integer(0..1000), seed:) do |number|
          first ||= number if number >= 10
          raise "large" if number >= 500
          raise "small" if number >= 10

          true
        end
        expect(failure.arguments).to eq [first >= 500 ? 500 : 10]
      end
    end
  end

  describe "a past failure" do
    let(:script) { <<~RUBY }
      require "steelyard"
      seen = []
      begin
        Steelyard.forall(Steelyard::Gen.integer(0..10**9)) { |n| seen << n; n < Integer(ARGV[0]) }
      rescue Steelyard::Falsified => e
        puts e.message
      end
      puts "first \#{seen.first}"
    RUBY

    before { File.write("check.rb", script) }

    it "is tried first next time, though lines were added above" do
      seed = run_ruby("check.rb", "123456")[/seed: \d+/]
      File.write("check.rb", "# more\n\n#{script}")
      expect(run_ruby("check.rb", "123456")).to include("first 123456", "stored case", seed)
      expect(run_ruby("check.rb", (10**10).to_s)).to eq "first 123456\n"
      expect(File.read(".steelyard/.gitignore")).to eq "*\n"
    end

    it "is left out when a seed asks for an exact replay" do
      expect(Array.new(2) { falsify("Array<Integer>") { _1.sum < 99 }.message }.uniq.size).to eq 1
    end

    it "costs only a warning when its file is damaged" do
      run_ruby("check.rb", "5")
      File.write(Dir[".steelyard/failures/*"].first, "{")
      expect(run_ruby("check.rb", "5")).to include("cannot read the stored failure", "n = 5")
    end

    it "is still reported when it cannot be stored" do
      File.write(".steelyard", "")
      expect(run_ruby("check.rb", "5")).to include("n = 5", "could not be stored")
    end
  end

  describe "assume and classify" do
    it "does not count discarded cases, even under a plain rescue" do
      seen = []
      passed = Steelyard.forall("Integer", seed: 1) do |number|
        Steelyard.assume(number.even?) && (seen << number)
      rescue StandardError
        false
      end
      expect(seen).to all(be_even).and have_attributes(size: 100)
      expect(passed.discarded).to be > 30
    end

    it "lets a generator's block assume" do
      odd = Gen.integer.map { Steelyard.assume(_1.odd?) && _1 }
      expect(smallest(odd) { _1 < 10 }).to eq [[11]]
    end

    it "prints the distribution, with labels that never applied" do
      passed = nil
      run = lambda do
        passed = Steelyard.forall("Boolean", seed: 1) { Steelyard.classify(_1) && Steelyard.classify("never", false) }
      end
      expect(&run).to output(/100 cases passed\n +\d+\.0% \w+\n +\d+\.0% \w+\n +0.0% never\n/).to_stderr
      expect(passed.labels.values.sum).to eq 100
    end

    it "refuses to classify outside a property" do
      expect { Steelyard.classify("x") }.to raise_error(Steelyard::Error, /only in the block of a `forall`/)
    end
  end

  describe "bad input" do
    it "names a filter that rejects nearly everything, however many cases are wanted" do
      rare = Gen.integer(0..(10**9)).filter { _1 == 77_777 }
      place = /the filter at #{Regexp.escape(__FILE__)}:#{__LINE__ - 1} rejected/
      expect { Steelyard.forall(rare, cases: 10**9) { true } }.to raise_error(Steelyard::GaveUp, place)
      expect { rare.sample }.to raise_error(Steelyard::GaveUp, place)
      expect { Steelyard.forall(Gen.function(returns: rare), &:call) }.to raise_error(Steelyard::GaveUp, place)
    end

    it "names an assumption that never holds" do
      expect { Steelyard.forall("Integer") { Steelyard.assume(false) } }
        .to raise_error(Steelyard::GaveUp, /0 of 100 cases.*`assume` at .*forall_spec.rb:#{__LINE__ - 1}/)
    end

    it "says that a property fails only sometimes" do
      [->(calls) { calls != 5 }, ->(calls) { calls.odd? }].each do |holds|
        calls = 0
        expect(falsify("Integer") { holds.call(calls += 1) })
          .to be_a(Steelyard::Flaky).and have_attributes(message: /fails only sometimes/, arguments: [Integer])
      end
    end

    it "passes on an error in a generator's own block" do
      expect { Steelyard.forall(Gen.integer.map { _1 && raise(IOError) }) { true } }.to raise_error(IOError)
    end

    it "refuses a run that could check nothing" do
      expect { Steelyard.forall("Integer", cases: 0) { true } }.to raise_error(ArgumentError, /at least 1/)
      expect { Steelyard.forall { true } }.to raise_error(ArgumentError, /at least one generator/)
      expect { Steelyard.forall("Integer") }.to raise_error(ArgumentError, /needs a block/)
      expect { Steelyard.forall("Integer", case: 1) { true } }.to raise_error(ArgumentError, /unknown keyword/)
      expect { Steelyard.forall(Integer) { true } }.to raise_error(TypeError, /as a string, "Integer"/)
    end
  end

  describe "leaving early" do
    it "lets break, throw, exit and a timeout through" do
      expect(Steelyard.forall("Integer") { break :out }).to eq :out
      expect(catch(:away) { Steelyard.forall("Integer") { throw :away, 1 } }).to eq 1
      expect { Steelyard.forall("Integer") { exit } }.to raise_error(SystemExit)
      expect { Timeout.timeout(0.05) { Steelyard.forall("Integer", cases: 10**12, &:itself) } }
        .to raise_error(Timeout::Error)
    end

    it "stops for Ctrl-C while it generates, and while it shrinks" do
      output = run_ruby("-r", "steelyard", input: <<~RUBY)
        trap("INT", "DEFAULT")
        [proc { true }, proc { |list| list.size < 9 || (sleep(0.05) && false) }].each do |property|
          Thread.new { sleep 0.1; Process.kill("INT", Process.pid) }
          Steelyard.forall("Array<Integer>", cases: 10**12, &property)
        rescue Interrupt
          puts "interrupted"
        end
      RUBY
      expect(output).to eq "interrupted\n" * 2
    end
  end

  it "runs inside itself, and on several threads" do
    nested = ->(*) { Steelyard.forall("Integer", cases: 30) { Steelyard.forall("String", cases: 5) { !Thread.pass } } }
    expect(Array.new(3) { Thread.new(&nested) }.map { _1.value.cases }).to eq [30] * 3
  end

  it "keeps its values through collection and compaction" do
    output = run_ruby("-r", "steelyard", input: <<~RUBY)
      Gen = Steelyard::Gen
      tree = Gen.recursive { |it| Gen.frequency([2, Gen.element([+"a", [1]])], [1, Gen.array(it, size: 0..2).map(&:itself)]) }
      curried = Gen.promote { |x| Gen.function("String", returns: Gen.record(a: tree, b: "Time")).coarbitrary(x) }
      sized = Gen.integer(17..18).bind { |n| Gen.array("Float, #size", size: n) }
      f = curried.sample(seed: 1)
      before = f.call([1]).call("x")
      curried = nil
      GC.verify_compaction_references(toward: :empty) if GC.respond_to?(:verify_compaction_references)
      GC.stress = true
      p Steelyard.forall(tree, sized, cases: 1, seed: 1) { |_, list| list.size > 16 && f.call([1]).call("x") == before }
    RUBY
    expect(output).to eq "1 case passed\n"
  end
end
