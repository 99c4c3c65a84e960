# frozen_string_literal: true

# Runs a script on both of the tracer's paths, and holds it to the comments in it:
#   `#~ param Cart#add count`       a violation, called from this line
#   `#~ frames: return Cart#total`  one that only the frame path can see
#   `#~ warning: unknown_type Cart#tax`
# With STEELYARD_TEST_GC set, the checked script runs under GC stress and compaction.
module Programs
  STRESS = (ENV.key?("STEELYARD_TEST_GC") ? ["-r", File.expand_path("../fixtures/stress.rb", __dir__)] : []).freeze

  def expect_findings(source, files: {}, arguments: [])
    project.write(files.merge("script.rb" => source))
    plain = project.ruby("-w", "script.rb")
    expect(plain.exit).to eq(0), plain.err
    %w[0 1].map do |portable|
      result = project.json("run", *STRESS, *arguments, "script.rb", env: { "STEELYARD_PORTABLE" => portable, "RUBYOPT" => "-w" })
      expect_unchanged(result, plain)
      expect_marks(result, marks(source, portable == "1"))
      result
    end.first
  end

  private

  def expect_unchanged(result, plain)
    expect(result.report).not_to be_nil, result.err
    expect(result.out).to eq(plain.out)
    expect(result.err.lines.grep_v(/\Asteelyard: \d+ violation/).join).to eq(plain.err)
  end

  def expect_marks(result, marks)
    warnings, violations = marks.partition { |text, _| text.start_with?("warning: ") }
    expect(result.findings.uniq).to match_array(violations.map(&:first).uniq)
    expect(result.warnings).to match_array(warnings.map { |text, _| text.delete_prefix("warning: ") })
    callers = result.findings.zip(result.report["violations"]).flat_map { |text, one| [text].product(one["callers"]) }
    expect(violations.map { |text, line| [text, "script.rb:#{line}"] } - callers).to be_empty
    expect(result.exit).to eq(violations.empty? ? 0 : 1)
  end

  def marks(source, portable)
    all = source.lines.each.with_index(1).flat_map { |text, line| text.chomp.split(" #~ ").drop(1).product([line]) }
    all.reject { |text, _| portable && text.start_with?("frames: ") }.map { |text, line| [text.delete_prefix("frames: "), line] }
  end
end

RSpec.configure { _1.include Programs }
