# frozen_string_literal: true

require "fileutils"
require "json"
require "open3"
require "rbconfig"
require "tmpdir"

ROOT = File.expand_path("../../..", __dir__)

# A user's project in a temporary folder, with the commands that a user would run in it.
class Project
  STEELYARD = [RbConfig.ruby, "--disable-gems", File.join(ROOT, "ruby/exe/steelyard")].freeze
  RSPEC = ["-e", '$0 = "rspec"; require "rspec/core"; RSpec::Core::Runner.invoke', "--"].freeze

  # What a command did.
  Result = Struct.new(:out, :err, :status, :report) do
    def exit = status.exitstatus

    # Each violation as "kind Method name".
    def findings(list = "violations") = report.fetch(list).map { _1.values_at("kind", "method", "name").compact.join(" ") }
    def violation = report.fetch("violations").first
    def warnings = report.fetch("warnings").map { _1.values_at("kind", "method").compact.join(" ") }
  end

  attr_reader :root

  def initialize
    @root = File.realpath(Dir.mktmpdir("project"))
  end

  def path(name) = File.join(root, name)
  def read(name) = File.read(path(name), encoding: "UTF-8")
  def remove = FileUtils.remove_entry(root)

  def write(files)
    files.each do |name, text|
      FileUtils.mkdir_p(File.dirname(path(name)))
      File.binwrite(path(name), text)
    end
    self
  end

  # Copies a folder of this repository into the project.
  def copy(folder) = tap { FileUtils.cp_r(File.join(ROOT, folder, "."), root) }

  # The result has the JSON of `report.json`, if the command wrote that.
  def run(*command, env: {}, chdir: ".", **options)
    report = File.join(path(chdir), "report.json")
    FileUtils.rm_f(report)
    out, err, status = Open3.capture3(env, *command, chdir: path(chdir), **options)
    Result.new(out, err, status, (JSON.parse(File.read(report, encoding: "UTF-8")) if File.exist?(report)))
  end

  def steelyard(*arguments, **options) = run(*STEELYARD, *arguments, **options)
  def ruby(*arguments, **options) = run(RbConfig.ruby, "-I", File.join(ROOT, "ruby"), *arguments, **options)
  def rspec(*arguments, **options) = ruby(*RSPEC, *arguments, **options)

  # A command with a JSON report.
  def json(command, *arguments, **options)
    steelyard(command, "--format", "json", "--output", "report.json", *arguments, **options)
  end

  # Has the test frameworks write a JSON report.
  def report_as_json = write(".steelyard.yml" => "format: json\noutput: report.json\n")
end

RSpec.shared_context "with a project" do
  let(:project) { Project.new }

  after { project.remove }
end

RSpec.configure { _1.include_context "with a project" }
