# frozen_string_literal: true

RSpec.describe "Steelyard::RakeTask" do
  before do
    project.write("lib/a.rb" => "# @param value [Integer]\n# @param stale [String]\ndef take(value) = value\n", "Rakefile" => <<~'RUBY')
      require "steelyard/rake_task"
      task(:test) { ruby "-Ilib", "-ra", "-e", "take(ENV['VALUE'] || 1)" }
      Steelyard::RakeTask.new { |task| task.options = %w[--format json --output report.json] }
    RUBY
  end

  def rake(*arguments, **env)
    project.ruby("-rrake", "-e", "Rake.application.run", *arguments, env: { "RUBYLIB" => "#{ROOT}/ruby", **env.transform_keys(&:to_s) })
  end

  it "runs the tests under checking" do
    expect(rake("steelyard")).to have_attributes(exit: 0, findings: [])
    expect(rake("steelyard", VALUE: "1")).to have_attributes(exit: 1, findings: ["param Object#take value"])
  end

  it "lints" do
    expect(rake("steelyard:lint")).to have_attributes(exit: 1, warnings: ["unknown_parameter Object#take"])
  end
end
