# frozen_string_literal: true

RSpec.describe "Reports" do
  let(:manual) { File.read(File.join(ROOT, "docs/reports.md"), encoding: "UTF-8") }
  let(:basic) { JSON.parse(manual[/^```json\n(.*?)^```/m, 1]) }

  def render(format, report, *options)
    project.write("saved.json" => JSON.generate(report)).steelyard("report", "--format", format, *options, "saved.json")
           .out.force_encoding("UTF-8")
  end

  it "merges reports that list no methods, such as the manual's" do
    project.write("a.json" => "\uFEFF#{JSON.generate(basic)}", "b.json" => JSON.generate(basic))
    result = project.json("report", "a.json", "b.json", "./a.json")
    expect([result.exit, result.violation["count"], result.report["coverage"]]).to eq [1, 6, basic["coverage"]]
  end

  it "names a file that is truncated, of an unknown version, too large or no report" do
    { JSON.generate(basic)[0, 90] => "truncated", "" => "truncated", '{"version": 2, "violations": 1}' => "version 2",
      "{}" => "no `version`", "steelyard: 1 violation" => "not what" }.each do |text, cause|
      expect(project.write("bad.json" => text).steelyard("report", "bad.json"))
        .to have_attributes(exit: 2, err: include("bad.json", cause))
    end
    File.truncate(project.path("bad.json"), (128 << 20) + 1)
    expect(project.steelyard("fix", "bad.json")).to have_attributes(exit: 2, err: include("bad.json", "128 MiB"))
  end

  it "has a JUnit case for each finding and each other method" do
    methods = [true, false].map { { file: "lib/a.rb", line: 1, method: "A#m#{_1}", called: _1 } }
    expect(render("junit", basic.merge("methods" => methods)))
      .to include('failures="1"', 'name="Shop::Cart#add: param count (String)"', '<skipped message="never called"')
  end

  it "has a SARIF result for each finding, with its rule and a URI" do
    basic["violations"][0]["file"] = "lib/my shop.rb"
    run = JSON.parse(render("sarif", basic)).dig("runs", 0)
    expect(run["results"].map { _1["ruleId"] }).to eq(run.dig("tool", "driver", "rules").map { _1["id"] })
    expect(run.dig("results", 0, "locations", 0, "physicalLocation"))
      .to include("artifactLocation" => include("uri" => "lib/my%20shop.rb"), "region" => { "startLine" => 14 })
  end

  it "quotes source and lists uncalled methods in the page, but no file that differs from the report's" do
    project.write("a.rb" => "# @return [String]\ndef a = 1 + 1\n# @return [String]\ndef spare = ''\na")
    report = project.json("run", "a.rb").report
    expect(render("html", report)).to include("def a = 1 + 1", "never called", "Object#spare")
    project.write("a.rb" => "def other = 2")
    expect(render("html", report)).to include("# @return [String]").and(satisfy { !_1.include?("def other") })
  end

  it "keeps markup and terminal escapes as text, and shows how to reproduce, in every format" do
    %w[method name expected actual value file].each { basic["violations"][0][_1] = "<img src=x>]]>\e[2J\u009B\uFFFF" }
    basic["violations"][0]["reproduce"] = "Shop.replay(0)"
    %w[text json html junit sarif].each do |format|
      output = render(format, basic)
      expect(output).to include("Shop.replay(0)", %w[html junit].include?(format) ? "&lt;img src=x&gt;" : "<img src=x>")
      expect(output).not_to match(%w[html junit].include?(format) ? /[\e\u009B\uFFFF]|<img/ : /[\e\u009B]/)
    end
  end

  describe "values" do
    before do
      project.write("a.rb" => <<~RUBY)
        # @param password [Integer]
        # @param details [Integer]
        def login(password, details) = nil
        # @param text [Integer]
        def check_password(text) = nil
        # @return [Hash{String => Integer}]
        def stock = { "plain" => "plain" }
        word = "hunter" + "2"
        [{ api_key: word }, Struct.new(:token).new(word), "https://ann:\#{word}@db/?secret=\#{word}"].each { login(word, _1) }
        check_password(word)
        stock
      RUBY
    end

    it "leaves out secrets, in messages and in the stored report too" do
      result = project.steelyard("run", "--on-violation", "log", "a.rb")
      outputs = [result.err, project.read(".steelyard/last-report.json"),
                 project.steelyard("report", "--format=html").out]
      expect(outputs).to all(include("[hidden]", "plain").and(satisfy { !_1.include?("hunter2") }))
    end

    it "leaves out secrets in an exception's message" do
      basic["violations"][0].merge!("kind" => "exception", "value" => 'no `x` for #<User @password="hunter2">')
      expect(render("json", basic)).to include("@password=[hidden]")
    end

    it "leaves out all with --hide-values" do
      result = project.steelyard("run", "--hide-values", "--on-violation", "log", "a.rb")
      expect(result.err).to include("Object#stock").and(satisfy { !_1.match?(/plain|https/) })
      expect(JSON.parse(render("json", basic, "--hide-values")).dig("violations", 0, "value")).to eq "[hidden]"
    end
  end
end
