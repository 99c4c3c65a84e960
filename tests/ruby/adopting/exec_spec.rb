# frozen_string_literal: true

RSpec.describe "steelyard exec" do
  def exec(*command, **options) = project.json("exec", "--", *command, **options)
  def script(code) = exec(RbConfig.ruby, "-r./lib/shop", "-e", code)
  def counts(result) = result.report["violations"].to_h { _1.values_at("actual", "count") }

  let(:rspec) { [RbConfig.ruby, *Project::RSPEC] }

  before do
    project.write("lib/shop.rb" => <<~RUBY, "spec/a_spec.rb" => <<~A, "spec/b_spec.rb" => <<~B)
      class Shop
        # @param count [Integer]
        # @return [Integer]
        def self.add(count) = count.abs.to_i
      end
    RUBY
      require "./lib/shop"
      RSpec.describe "A" do
        it("adds") { Shop.add(1.5) }
        it("refuses") { expect { Shop.add("1") }.to raise_error(NoMethodError) }
      end
    A
      require "./lib/shop"
      RSpec.describe "B" do
        it("adds") { Shop.add(1.5) }
        it("stubs") { allow(Shop).to(receive(:add).and_return(:no)).then { Shop.add(1) } }
      end
    B
  end

  it "follows RSpec in a project that does not know of Steelyard" do
    result = exec(*rspec)
    expect([result.exit, result.findings]).to eq [1, ["param Shop.add count", "stub Shop.add"]]
    expect(result.violation["tests"]).to eq ["./spec/a_spec.rb:3", "./spec/b_spec.rb:3"]
    expect(result.findings("notes")).to eq ["param Shop.add count"]
  end

  it "reports a suite split over two processes, or two jobs, as it does in one" do
    whole = exec(*rspec).report
    halves = %w[a b].map { [*rspec, "spec/#{_1}_spec.rb"] }
    expect(exec(RbConfig.ruby, "-e", "#{halves}.each { spawn(*_1) }; Process.waitall").report).to eq whole
    halves.each_with_index { |half, at| project.write("#{at}.json" => JSON.generate(exec(*half).report)) }
    expect(project.json("report", "1.json", "0.json").report).to eq whole
  end

  it "reports once for a project that requires Steelyard itself" do
    [[*rspec, "-rsteelyard/rspec"], rspec.dup.insert(1, "-rsteelyard/rspec")].each do |command|
      result = project.steelyard("exec", "--", *command)
      expect([result.exit, result.err.scan(/^steelyard: |seen: 2 times/).size]).to eq [1, 2]
    end
  end

  it "follows Minitest under Bundler and Rake, with no change to the Gemfile" do
    project.write("Gemfile" => "gem 'rake'\ngem 'minitest'\n", "test/shop_test.rb" => <<~TEST, "Rakefile" => <<~RAKE)
      require "minitest/autorun"
      require "./lib/shop"
      class ShopTest < Minitest::Test
        def test_adds = Shop.add(1.5)
        def test_refuses = assert_raises(NoMethodError) { Shop.add("1") }
      end
    TEST
      require "rake/testtask"
      Rake::TestTask.new(:default) { _1.pattern = "test/*_test.rb" }
    RAKE
    bundle = [RbConfig.ruby, "-e", 'load Gem.bin_path("bundler", "bundle")', "--"]
    [[*bundle, "exec", RbConfig.ruby, "-e", 'load Gem.bin_path("rake", "rake")'],
     [RbConfig.ruby, "-rminitest/autorun", "test/shop_test.rb"]].each do |command|
      result = exec(*command)
      expect([result.exit, counts(result)]).to eq([1, { "Float" => 1 }]), result.err
      expect(result.violation["tests"]).to eq ["test/shop_test.rb:4"]
    end
  end

  it "counts all that happens before exit!, exec and daemon, and after an exec that fails" do
    result = script(<<~RUBY)
      [-> { exit!(0) }, -> { Process.exit!(0) }, -> { exec("true") }, -> { Kernel.exec({ "A" => "b" }, "true", chdir: "/") },
       -> { Process.daemon; Shop.add(1r) }].each { |ending| Process.wait(fork { 2.times { Shop.add(1.5) }; ending.call }) }
      begin; exec("./missing"); rescue SystemCallError; Shop.add(1r); end
      sleep 0.2
    RUBY
    expect([result.exit, counts(result), result.warnings]).to eq [1, { "Float" => 10, "Rational" => 2 }, []]
  end

  it "waits a moment for a daemon" do
    expect(counts(script("Process.daemon; sleep 0.3; Shop.add(1r)"))).to eq("Rational" => 1)
  end

  it "takes the silent end of popen's fork for no death" do
    expect(script('Shop.add(1); print IO.popen("-") { |io| io ? io.read : print("hi") }')).to have_attributes(exit: 0, out: "hi")
  end

  it "neither writes to nor closes a file that has taken its descriptor's number" do
    result = script(<<~RUBY)
      3.upto(64) { |number| IO.for_fd(number).close rescue nil }
      files = Array.new(4) { File.open("\#{_1}.txt", "w") }
      Process.wait(fork { Shop.add(1r); files.each { _1.syswrite("") } })
      Shop.add(1.5)
      files.each(&:close)
    RUBY
    expect([result.exit, counts(result)]).to eq([1, { "Float" => 1, "Rational" => 1 }]), result.err
    expect(Dir[project.path("*.txt")].map { File.size(_1) }).to eq([0] * 4)
  end

  it "says so and fails when a process was killed, and so does the saved report" do
    result = script("Shop.add(1); Process.wait(fork { Process.kill(:KILL, Process.pid) })")
    expect(result).to have_attributes(exit: 2, err: include("was killed before it could report"))
    project.write("saved.json" => JSON.generate(result.report))
    expect(project.steelyard("report", "saved.json")).to have_attributes(exit: 2, out: include("was killed"))
    project.write(".steelyard.yml" => "ignore: [{kind: killed_process}]")
    expect(script("Process.wait(fork { Process.kill(:KILL, Process.pid) })").exit).to eq 0
  end

  it "lets the command's failure win, and leaves its output alone" do
    expect(script("Shop.add(1.5); print 'out'; exit 7")).to have_attributes(exit: 7, out: "out")
  end

  it "is a set-up error when no Ruby ran, or the command is missing" do
    expect(exec("true")).to have_attributes(exit: 2, err: include("no Ruby process"))
    expect(exec("./missing")).to have_attributes(exit: 2, err: include("./missing"))
  end
end
