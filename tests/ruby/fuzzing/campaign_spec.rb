# frozen_string_literal: true

require "pty"

RSpec.describe "A fuzzing campaign" do
  include Fuzzing

  let(:source) { File.read(File.join(ROOT, "examples/rota/lib/rota.rb")) }
  let(:found) { ["exception Rota#on_call", "return Rota#people"] }

  it "gives the same report for any number of jobs, and the same findings in shards" do
    whole = fuzz(source, "--jobs", "1")
    expect([whole.findings, fuzz(source, "--jobs", "4").report]).to eq([found, whole.report])
    shards = [1, 2].map { fuzz(source, "--shard", "#{_1}/2").report }
    expect(shards.flat_map { _1["violations"] }).to match_array(whole.report["violations"])
    expect(shards.flat_map { _1["methods"] }).to match_array(whole.report["methods"])
  end

  it "keeps what the project prints out of the report, and runs none of its exit handlers" do
    project.write("lib/app.rb" => "puts 'hello'\nat_exit { File.write('bye', '') }\n#{source}")
    result = project.steelyard("fuzz", "Rota#add", "--cases", "10", "--format", "json")
    expect(JSON.parse(result.out)["coverage"]).to eq("typed" => 1, "called" => 1)
    expect([result.err, File.exist?(project.path("bye"))]).to eq(["hello\n", false])
  end

  it "shows progress on a terminal, and at Ctrl-C reports what it has found and drops nothing that was found before" do
    fuzz(source, "Rota#on_call", "--emit-spec", "spec")
    project.write(".steelyard-baseline.yml" => "version: 1\naccepted: [{method: Rota#on_call, kind: exception, actual: TypeError, fuzz: true}]")
    output = +""
    command = [{ "TERM" => "xterm" }, *Project::STEELYARD, "fuzz", "Rota#on_call", "--time", "30", "--emit-spec", "spec"]
    PTY.spawn(*command, chdir: project.root) do |screen, keys, pid|
      output << screen.readpartial(999) until output.match?(%r{0/1 methods, [1-9]s})
      keys.write("\C-c")
      loop { output << screen.readpartial(999) }
    rescue Errno::EIO, EOFError
      expect(Process.wait2(pid).last.exitstatus).to eq(1)
    end
    expect(output).to include("ZeroDivisionError", "STOPPED EARLY", "did not try their methods")
    expect(Dir.children(project.path("spec"))).to contain_exactly("rota_spec.rb", "rota_2_spec.rb")
  end

  it "loads an application in its test environment, however that is named" do
    project.write("config/environment.rb" => "ENV['RAILS_ENV'] == 'test' or abort\nrequire './lib/app'")
    expect(fuzz(source, "Rota#on_call", "-r", "./config/environment", env: { "RAILS_ENV" => nil }).findings).to eq(found.take(1))
  end

  it "fills the time that it is given" do
    result = project.write("lib/app.rb" => source).json("fuzz", "Rota#on_call", "--time", "0.5")
    expect([result.findings, result.report.dig("fuzz", "cut_short")]).to eq([found.take(1), false])
  end

  it "leaves out methods that are private or ignored" do
    result = fuzz("#{source}\nclass Rota\nprivate :people\n# @note steelyard:ignore\n# @return [nil]\ndef no = 1\nend")
    expect([result.findings, result.report["coverage"]]).to eq([found.take(1), { "typed" => 4, "called" => 4 }])
  end

  {
    "a target that does not exist" => [["Rota#on_cal"], "", "the nearest names are `Rota#on_call`"],
    "a target with no tags" => [["Rota#to_s"], "", "`Rota#to_s` has no tag"],
    "a private target" => [["Rota#add"], "class Rota; private :add; end", "is private"],
    "a project that fails to load" => [[], "raise 'no database'", "no database (RuntimeError)\n\tfrom "],
    "a project that ends as it loads" => [[], "exit!(0)", "ended before it was fuzzed"],
    "a campaign that exercises nothing" => [["Rota#add"], "def Rota.new(*) = raise", "fuzzing exercised nothing"],
    "a shard that does not exist" => [%w[--shard 3/2], "", "I from 1 to N"],
    "a time of nothing" => [%w[--time 0], "", "above 0"]
  }.each do |name, (arguments, more, complaint)|
    it "refuses #{name}" do
      expect(fuzz(source + more, *arguments)).to have_attributes(exit: 2, err: include(complaint))
    end
  end

  describe "--emit-spec" do
    def library(fixed) = <<~RUBY
      module App
        # @param count [Integer]
        def self.divide(count) = #{fixed ? 'raise(ArgumentError, "zero")' : "1 / count"}
        # @return [Array<Integer>]
        def self.list = [1, #{fixed ? 2 : "nil"}]
        # @yieldparam text [String]
        def self.yields = yield(#{fixed ? '""' : 1})
        # @return [void]
        def self.passes = takes(#{fixed ? '""' : ":a"})
        # @return [void]
        def self.opts = takes("", by: #{fixed ? 1 : "[]"})
        # @param text [String]
        # @option options [Integer] :by
        def self.takes(text, options = {}) = nil
        # @return [nil]
        def self.quit = exit!
        class << self
          # @return [String]
          attr_reader :title
        end
        @title = #{fixed ? '"a"' : 1}
      end
    RUBY

    def run_examples = project.run(RbConfig.ruby, *Project::RSPEC, "spec/fuzz").out

    it "writes examples that need no Steelyard and fail until the bugs are fixed, and keeps the user's files" do
      project.write("spec/fuzz/app_spec.rb" => "# mine\n")
      fuzz(library(false), "--emit-spec", "spec/fuzz", cases: 50)
      expect([run_examples,
              project.read("spec/fuzz/app_spec.rb")]).to match([/7 examples, 6 failures, 1 pending/, "# mine\n"])
      project.write("lib/app.rb" => library(true))
      expect(run_examples).to include("7 examples, 0 failures, 1 pending")
    end
  end

  describe "from Ruby" do
    before { project.write("lib/app.rb" => source) }

    it "fuzzes what the program has loaded, with its factories, and leaves the program as it was" do
      result = project.ruby("-rsteelyard", "-r./lib/app", "-e", <<~RUBY)
        Steelyard.factory("Rota") { Steelyard::Gen.constant(1).map { Rota.new("a/bc").add("x") } }
        before = [ENV.to_h, Dir.pwd, method(:raise), Rota.instance_method(:add)]
        report = Steelyard.fuzz(Rota, paths: ["lib/*.rb"], seed: 1, cases: 200)
        p report.violations.map(&:method), before == [ENV.to_h, Dir.pwd, method(:raise), Rota.instance_method(:add)]
        Steelyard.fuzz("Roat") rescue puts $!.class
      RUBY
      expect(result.out).to eq("[]\ntrue\nSteelyard::Error\n"), result.err + result.out
    end

    it "has a matcher, whose calls are not the suite's own" do
      project.report_as_json.write("spec/a_spec.rb" => <<~RUBY)
        require "steelyard/rspec"
        require "app"
        RSpec.describe Rota do
          it { expect("Rota#region").to survive_fuzzing(cases: 100) }
          it { expect(Rota).to survive_fuzzing(cases: 300, seed: 1) }
        end
      RUBY
      result = project.rspec
      expect(result.out).to include("2 examples, 1 failure", "expected Rota to survive fuzzing", ".on_call(0)")
      expect(result.findings).to be_empty
    end
  end
end
