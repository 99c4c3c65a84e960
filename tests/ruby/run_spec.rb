# frozen_string_literal: true

require "pty"

RSpec.describe "steelyard run" do
  let(:tagged) { "# @param value [Integer]\ndef take(value) = value\n" }

  it "reports on the example like a compiler" do
    result = project.copy("examples").steelyard("run", "kennel.rb")
    expect(result).to have_attributes(exit: 1, out: "Rex is 3.\nFido is not here.\n")
    expect(result.err).to include("== Undocumented nil (1) ==", <<~TEXT)
      error[param]: Kennel#admit was given a String for `age`
        --> kennel.rb:10:17
         |
      10 |   # @param age [Integer] in years
         |                 ^^^^^^^ got "5"
         |
         = seen: once, from kennel.rb:22
      help: if the code is right, this tag would fit
         |
      10 |   # @param age [Integer, String] in years
    TEXT
  end

  it "points into a collection, and widens the element's type" do
    project.write("s.rb" => "# @param rows [Hash{Symbol => Array<Numeric>}]\ndef take(rows) = 0\ntake({ a: [1, nil] })\n")
    expect(project.steelyard("run", "s.rb").err).to include("got nil at [:a][1] of {a: [1, nil]}", "[Hash{Symbol => Array<Numeric, nil>}]")
  end

  it "uses colour on a terminal, and never the program's own escapes" do
    project.write("s.rb" => "# @param value [Integer] \e[2J\ndef take(value) = value\ntake(\"\\e[2J\")\n")
    screen = +""
    PTY.spawn({ "TERM" => "xterm", "NO_COLOR" => nil }, *Project::STEELYARD, "run", "s.rb", chdir: project.root) do |output, _, pid|
      loop { screen << output.readpartial(4096) }
    rescue Errno::EIO
      Process.wait(pid)
    end
    expect(screen).to include("\e[1m")
    expect(screen).not_to include("\e[2J")
    expect(project.steelyard("run", "s.rb").err).not_to include("\e")
  end

  it "gives the script what ruby would" do
    project.write("inc/first.rb" => "puts :first", "s.rb" => "#{tagged}p ARGV, $0, $stdin.read, DATA.read, ENV.keys.grep(/SPOOL/)\n__END__\ndata")
    arguments = ["-I", "inc", "-r", "first", "s.rb", "--format", "-x", "é"]
    expect(project.steelyard("run", *arguments, stdin_data: "in").out).to eq(project.ruby(*arguments, stdin_data: "in").out)
  end

  { "exit 7" => 7, "exit!(7)" => 7, "exit!(0)" => 1, "exec 'true'" => 1, "at_exit { exit 9 }" => 9, "Dir.chdir('/')" => 1 }.each do |ending, status|
    it "reports after `#{ending}`, with status #{status}" do
      result = project.write("s.rb" => "#{tagged}take('1')\n#{ending}\n").json("run", "s.rb")
      expect(result).to have_attributes(exit: status, findings: ["param Object#take value"])
    end
  end

  it "passes a signal on, reports, and ends as the script did" do
    project.write("s.rb" => "#{tagged}take('1')\nsleep 0.1\nProcess.kill(:TERM, Process.ppid)\nsleep 10\n")
    result = project.json("run", "s.rb")
    expect([result.status.termsig, result.findings]).to eq([15, ["param Object#take value"]])
  end

  {
    "CRLF" => ->(text) { text.gsub("\n", "\r\n") },
    "a byte-order mark" => ->(text) { "\uFEFF#{text}" },
    "tabs" => ->(text) { text.gsub("  ", "\t").gsub("# @", "#\t@") },
    "no space after the hash" => ->(text) { text.gsub("# @", "#@") },
    "Latin-1 with a magic comment" => ->(text) { text.sub("# Café", "# encoding: iso-8859-1").encode("ISO-8859-1") },
    "Latin-1 without one" => ->(text) { text.encode("ISO-8859-1") }
  }.each do |form, save|
    it "reads a file with #{form} like a clean one" do
      source = "# Café\nmodule Shop\n  # Crème\n  # @param value [Integer] entière\n  def self.take(value) = value\nend\nShop.take('1')\n"
      result = project.write("s.rb" => save.call(source)).json("run", "s.rb", env: { "LANG" => "C", "LC_ALL" => "C" })
      expect(result.findings).to eq(["param Shop.take value"])
      expect(result.violation).to include("line" => 5, "tag" => include("line" => 4))
    end
  end

  it "finds the project from a subfolder, through spaces, brackets and links" do
    project.write("my [app] é/Gemfile" => "", "elsewhere/take.rb" => tagged, "my [app] é/spec/s.rb" => "require_relative '../lib/take'\ntake('1')\n")
    File.symlink("../elsewhere", project.path("my [app] é/lib"))
    File.symlink("my [app] é", project.path("link"))
    result = project.json("run", "s.rb", chdir: "link/spec")
    expect(result.violation).to include("method" => "Object#take", "callers" => ["s.rb:2"])
    expect(project.read("my [app] é/.steelyard/.gitignore")).to eq("*\n")
  end

  describe "the cache" do
    let(:entries) { -> { Dir[project.path(".steelyard/cache/*")].to_h { [_1, File.stat(_1).ino] } } }

    before do
      project.write("lib/a.rb" => tagged, "lib/b.rb" => "# @return [String]\ndef other = 1\n", "s.rb" => "require './lib/a'\ntake('1')\n")
      project.json("run", "s.rb")
    end

    it "reads only the file that changed" do
      before = entries.call
      project.write("lib/a.rb" => tagged.sub("Integer", "String"))
      expect(project.json("run", "s.rb").exit).to eq(0)
      expect((entries.call.to_a - before.to_a).size).to eq(1)
    end

    it "is rebuilt when damaged" do
      [->(text) { text[0, text.size / 2] }, ->(text) { text.sub("Integer", "String!") }, ->(_) { "\xFF\0" }].each do |damage|
        entries.call.each_key { File.binwrite(_1, damage.call(File.binread(_1))) }
        expect(project.json("run", "s.rb").findings).to eq(["param Object#take value"])
      end
    end

    it "is shared by processes that fill it at once" do
      FileUtils.rm_r(project.path(".steelyard"))
      results = Array.new(4) { Thread.new { project.steelyard("run", "s.rb") } }.map(&:value)
      expect(results.map(&:err).uniq).to match([include("1 violation;")])
    end

    it "is done without where it cannot be written" do
      FileUtils.rm_r(project.path(".steelyard"))
      expect(project.write(".steelyard" => "a file").json("run", "s.rb").findings).to eq(["param Object#take value"])
    end
  end

  describe "bad input" do
    it "names a file that does not parse, and checks the others" do
      result = project.write("lib/broken.rb" => "# @param a [String]\ndef broken(\n", "s.rb" => "#{tagged}take('1')\n").json("run", "s.rb")
      expect(result.findings).to eq(["param Object#take value"])
      expect(result.report["warnings"]).to match([include("kind" => "unreadable_file", "file" => "lib/broken.rb", "message" => /syntax error/)])
    end

    it "is a set-up error if nothing is left to check" do
      project.write("broken.rb" => "#{tagged}def broken(\n", "bare.rb" => "puts 1\n")
      expect(project.steelyard("run", "broken.rb")).to have_attributes(exit: 2, err: /broken.rb.*syntax error/)
      expect(project.steelyard("run", "bare.rb")).to have_attributes(exit: 2, out: "", err: /found no signatures/)
      expect(project.steelyard("run", "missing.rb")).to have_attributes(exit: 2, err: /missing.rb: No such file/)
      expect(project.steelyard("run", "--formt", "json")).to have_attributes(exit: 2, err: /--format/)
    end

    it "says how to get YARD if it cannot be loaded" do
      project.write("s.rb" => tagged, "hide/ostruct.rb" => "raise LoadError, 'cannot load such file -- ostruct'")
      expect(project.steelyard("run", "s.rb", env: { "RUBYLIB" => project.path("hide") })).to have_attributes(exit: 2, err: /gem install yard/)
    end

    it "still shows the findings if the report cannot be written" do
      result = project.write("s.rb" => "#{tagged}take('1')\n").steelyard("run", "--output", "s.rb/report", "s.rb")
      expect(result).to have_attributes(exit: 2, err: include("Object#take was given a String", "cannot write the report"))
    end
  end
end
