# frozen_string_literal: true

# Tests the installed binary that $STEELYARD_BINARY names. bin/test-embed installs one and runs this.
RSpec.describe "the steelyard binary" do
  let(:binary) { ENV.fetch("STEELYARD_BINARY") }
  let(:cache) { { "XDG_CACHE_HOME" => project.path("cache") } }

  before do
    project.write("lib/double.rb" => "# @param n [Integer]\ndef double(n) = n * 2\n",
                  "bad.rb" => %(require_relative "lib/double"\nputs double("2")\n))
  end

  def steelyard(*arguments, env: {}, **options) = project.run(binary, *arguments, env: cache.merge(env), **options)
  def json(command, *rest, **options) = steelyard(command, *%w[--format json --output report.json], *rest, **options)

  # What a script did under the binary and under `ruby`.
  def both(source, *arguments, **options)
    project.write("script.rb" => source)
    [steelyard("run", "--output", "report.txt", "script.rb", *arguments, **options),
     project.run(RbConfig.ruby, "script.rb", *arguments, **options)].map do |result|
      [result.out, result.err, result.exit, result.status.termsig]
    end
  end

  it "checks a script in a VM of its own, with nothing on the PATH and no file of the checkout" do
    project.write("bad.rb" => "#{project.read("bad.rb")}puts $LOADED_FEATURES, File.realpath('/proc/self/exe')")
    result = json("run", "bad.rb", env: { "PATH" => "" })
    expect([result.exit, result.findings]).to eq([1, ["param Object#double n"]])
    expect(result.out.lines(chomp: true)).to end_with(File.realpath(binary))
    expect(result.out).not_to include(File.join(ROOT, "ruby"))
  end

  it "has the command line of the gem" do
    expect(steelyard("--help").out).to eq(project.steelyard("--help").out)
    expect([steelyard("lint").exit, steelyard("run").exit]).to eq([0, 2])
  end

  it "checks the ordinary Rubies that a command starts" do
    result = json("exec", "--", "sh", "-c", '"$0" bad.rb', RbConfig.ruby)
    expect([result.out, result.exit, result.findings]).to eq(["22\n", 1, ["param Object#double n"]])
  end

  it "fuzzes" do
    project.write("lib/pie.rb" => "module Pie\n# @param n [Integer]\ndef self.share(n) = 8 / n\nend")
    result = json("fuzz", "--seed", "1", "--cases", "200", "Pie")
    expect([result.exit, result.violation["reproduce"]]).to eq([1, "Pie.share(0)"])
  end

  it "lets a script require the gem's files" do
    expect(both('require "steelyard"; p Steelyard.valid?([1], "Array<Integer>")').first).to eq(["true\n", "", 0, nil])
  end

  {
    "ARGV, $0 and DATA" => "p ARGV, $0, __FILE__ == $0, __dir__, DATA.read\n__END__\ndata",
    "standard input" => "p $stdin.read",
    "at_exit and its status" => "at_exit { p $!.class; exit 7 }; at_exit { puts :first }; exit 3",
    "an uncaught exception" => "def oops = [].frist\noops",
    "abort and exit!" => "Process.wait(fork { exit!(4) }); p $?.exitstatus; abort 'no'",
    "a stack overflow" => "begin; (1..200_000).reduce([]) { |a, _| [a] }.hash; rescue SystemStackError; p 1; end",
    "signal handlers" => "p %w[INT TERM PIPE HUP USR1].map { trap(_1) { puts :trapped } }; Process.kill(:USR1, $$)",
    "death by a signal" => "at_exit { p $! }; Process.kill(:TERM, $$); sleep 5",
    "the signals that children inherit" =>
      "p `cat /proc/self/status`.scan(/Sig(?:Blk|Ign):\\s*(\\h+)/).map { _1[0].hex % 2**31 }",
    "the process title" => "$0 = 'a worker'; puts File.read('/proc/self/cmdline').strip",
    "the load path and environment" => "p $LOAD_PATH.grep_v(/steelyard/), ENV.keys.sort - ['XDG_CACHE_HOME']",
    "gems and C extensions" => "%w[rspec/support json digest zlib].each { require _1 }; " \
                               "puts JSON.generate([Digest::SHA1.hexdigest('a'), Zlib.crc32('a')]), RbConfig.ruby"
  }.each do |subject, source|
    it "agrees with ruby on #{subject}" do
      embedded, plain = both(source, "-x", "é", "", stdin_data: "piped")
      expect(embedded).to eq(plain)
      expect(plain.first + plain[1]).not_to be_empty
    end
  end

  %w[C C.UTF-8].each do |locale|
    it "agrees with ruby on encodings in the locale #{locale}" do
      source = "p Encoding.default_external, ARGV[0].encoding, $stdin.read.encoding, 'é'.encode('UTF-16LE').bytes"
      embedded, plain = both(source, "é", env: { "LC_ALL" => locale })
      expect(embedded).to eq(plain)
    end
  end

  it "unpacks again what has gone from its cache folder" do
    json("run", "bad.rb")
    File.truncate(Dir[project.path("cache/steelyard/*/steelyard/checking.rb")].fetch(0), 10)
    FileUtils.rm(Dir[project.path("cache/steelyard/*/{bin/ruby,steelyard/child.rb}")])
    expect(json("run", "bad.rb").findings).to eq(["param Object#double n"])
  end

  it "works without a cache folder, and leaves no temporary files" do
    project.write("cache" => "a file", "tmp/.keep" => "")
    expect(json("run", "bad.rb", env: { "TMPDIR" => project.path("tmp") }).findings).to eq(["param Object#double n"])
    expect(Dir.children(project.path("tmp"))).to eq([".keep"])
  end

  it "carries every Ruby file" do
    steelyard("--version")
    glue = Dir[project.path("cache/steelyard/*")].fetch(0)
    expect(Dir.glob("**/*.rb", base: glue)).to eq(Dir.glob("**/*.rb", base: File.join(ROOT, "ruby")))
  end
end
