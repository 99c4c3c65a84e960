# frozen_string_literal: true

RSpec.describe "settings" do
  before do
    project.write("lib/a.rb" => <<~'RUBY', "src/b.rb" => "# @param value [Integer]\ndef b(value) = value\n", "s.rb" => <<~'SCRIPT')
      class A
        # @param value [Integer]
        # @return [Integer]
        def one(value) = value
        # @param value [Integer]
        def two?(value) = value
      end
    RUBY
      require_relative "lib/a"
      require_relative "src/b"
      A.new.one("1"); A.new.two?("1"); b("1")
    SCRIPT
  end

  def findings(files, *arguments) = project.write(files).json("run", *arguments, "s.rb").findings.map { _1[/\S+ \S+/] }

  it "take the files from the options, the settings file, .yardopts or the default, in that order" do
    expect(findings({})).to eq(["param A#one", "return A#one", "param A#two?"])
    expect(findings({ ".yardopts" => "--title 'lib'\n{lib,src}/*.rb --exclude ^lib/\n- README.md" })).to eq(["param Object#b"])
    expect(findings({ ".steelyard.yml" => "\uFEFFpaths: lib\r\n" }).size).to eq(3)
    expect(findings({}, "--path", "s*/**/*.rb")).to eq(["param Object#b"])
    expect(findings({}, "--path", "s*c")).to eq(["param Object#b"])
  end

  it "load the tags and scripts of .yardopts" do
    files = {
      ".yardopts" => "--tag retrun:Rerun\n-e doc/setup.rb\nsrc",
      "doc/setup.rb" => "YARD::CodeObjects::MacroObject.create('counted', '@param value [Integer]')",
      "src/b.rb" => "# @retrun nightly\n# @!macro counted\ndef b(value) = value\n"
    }
    expect(project.write(files).json("run", "s.rb")).to have_attributes(findings: ["param Object#b value"], warnings: [])
  end

  {
    "- method: A#two?" => ["param A#one", "return A#one"],
    "- method: A" => [],
    "- path: lib/" => [],
    "- kind: return" => ["param A#one", "param A#two?"],
    "- {method: 'A#o*', kind: [param]}" => ["return A#one", "param A#two?"]
  }.each do |rule, left|
    it "ignore by `#{rule}`" do
      expect(findings({ ".steelyard.yml" => "ignore:\n  #{rule}\n" })).to eq(left)
    end
  end

  it "ignore by a note on the method" do
    noted = project.read("lib/a.rb").sub("def one", "# @note steelyard:ignore return\ndef one")
    expect(findings({ "lib/a.rb" => noted.sub("def two", "# @note steelyard:ignore (legacy)\ndef two") })).to eq(["param A#one"])
  end

  {
    "format: json\npahts: [lib]\n" => /\.steelyard\.yml: unknown key `pahts` at line 2.*did you mean `paths`/,
    "format: jsno\n" => /unknown value `jsno` at line 1.*did you mean `json`/,
    "paths: [lib\n" => /\.steelyard\.yml: .*line \d/,
    "ignore:\n  - kind: retrun\n" => /unknown value `retrun`.*line 2.*did you mean `return`/,
    "ignore:\n  - A#one\n" => /expected a rule such as/,
    "\nunhook_after: -1\n" => /`unhook_after` at line 2 is `-1`; expected a whole number above 0/,
    "\npaths: 3\n" => /`paths` at line 2 is `3`; expected a string or a list of strings/,
    "infer: maybe\n" => /`infer` at line 1 is "maybe"; expected true or false/,
    "paths: 'lib/[a'\n" => %r{cannot use the path `lib/\[a`},
    "# #{"x" * 2_000_000}" => /limit of 1 MiB/
  }.each do |text, message|
    it "refuse #{text[0, 30].inspect}" do
      expect(project.write(".steelyard.yml" => text).steelyard("run", "s.rb")).to have_attributes(exit: 2, err: message)
    end
  end

  it "name a faulty keyword of Ruby" do
    result = project.ruby("-rsteelyard", "-e", "Steelyard.start(paths: 'lib', unhook_after: 0)")
    expect(result.err).to include("`unhook_after` is `0`; expected a whole number above 0")
  end

  it "warn once of a path that matches nothing and of a missing plug-in" do
    project.write(".steelyard.yml" => "paths: [lib, scr, src, linked]\n", ".yardopts" => "--plugin absent\n", "linked/.keep" => "", "c.rb" => "")
    File.symlink("../c.rb", project.path("linked/c.rb"))
    messages = project.json("run", "s.rb").report["warnings"].map { _1["message"] }
    expect(messages).to contain_exactly(include("`scr` matches no"), include("plug-in `absent`"))
  end

  it "use a missing plug-in as soon as its gem is installed" do
    env = { "GEM_PATH" => "#{project.path("gems")}:#{ENV.fetch("GEM_PATH", nil)}" }
    expect(project.write(".yardopts" => "--plugin late\n").steelyard("lint", env:).out).to include("plug-in `late`")
    project.write("gems/gems/yard-late-1/lib/yard-late.rb" => "",
                  "gems/specifications/yard-late-1.gemspec" => 'Gem::Specification.new("yard-late", "1")')
    expect(project.steelyard("lint", env:).out).not_to include("plug-in")
  end

  it "load no plug-in if .yardopts says --safe" do
    project.write(".yardopts" => "--safe --plugin loud\n", "plugins/yard-loud.rb" => "abort 'loaded'")
    expect(project.steelyard("lint", env: { "RUBYLIB" => project.path("plugins") }).exit).to eq(0)
    expect(project.write(".yardopts" => "--plugin loud\n").steelyard("lint", env: { "RUBYLIB" => project.path("plugins") }).err).to include("loaded")
  end

  it "may be an empty file" do
    expect(findings({ ".steelyard.yml" => "# nothing yet\n" }).size).to eq(3)
  end

  describe "an existing registry" do
    before do
      plugin = "YARD::DocstringParser.after_parse { _1.raw_text += %(\n@return [Symbol]) if _1.object&.name == :b }"
      expect(project.ruby("-ryard", "-e", "#{plugin}; YARD::CLI::Yardoc.run('-n', 'lib/a.rb', 'src/b.rb')").exit).to eq(0)
    end

    it "gives the files and their tags, but none that YARD invented" do
      expect(findings({}, "--registry", ".yardoc")).to eq(["param A#one", "return A#one", "param A#two?", "param Object#b", "return Object#b"])
    end

    it "gives way to a file that has changed since" do
      project.write("src/b.rb" => "\n# @param value [String]\ndef b(value) = value\n")
      expect(project.json("run", "--registry", ".yardoc", "s.rb")).to have_attributes(findings: all(include("A#")), warnings: ["stale_registry"])
    end

    it "must be one" do
      expect(project.steelyard("run", "--registry", "lib", "s.rb")).to have_attributes(exit: 2, err: /not a YARD registry/)
    end
  end
end
