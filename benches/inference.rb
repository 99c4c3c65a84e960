# frozen_string_literal: true

# How far inferred types agree with those that a project's authors wrote. It strips a copy of the project of its
# tags, restores them from one run of its tests, and runs those again.
#
#   PROJECT=path/to/money ruby benches/inference.rb rspec -O /dev/null -r spec_helper --seed 1

require "fileutils"
require "set"
require "tmpdir"
require "yard"

STEELYARD = [RbConfig.ruby, File.expand_path("../ruby/exe/steelyard", __dir__)].freeze
SYNONYMS = { "NilClass" => "nil", "true" => "Boolean", "false" => "Boolean", "Fixnum" => "Integer" }.freeze
# A tag, with the lines that are indented below it.
TAG = /^[ \t]*#( *)@.*\n(?:(?:[ \t]*#\n)*[ \t]*#\1 +\S.*\n)*/

# The outer classes of each `@param` and `@return`, without their namespaces.
def types
  YARD::Registry.clear
  YARD.parse("lib/**/*.rb", [], YARD::Logger::FATAL)
  YARD::Registry.all(:method).reject(&:is_alias?).flat_map { written(_1) }.group_by(&:first).transform_values do |tags|
    tags.flat_map(&:last).map { _1[/[\w:#?]+/].to_s.split("::").last }.to_set { SYNONYMS.fetch(_1, _1) }
  end
end

# Parsed again from the comment, since YARD adds tags of its own.
def written(method)
  tags = YARD::Docstring.parser.parse(method.docstring.all).tags
  tags.select { %w[param return].include?(_1.tag_name) && _1.types }.map { [[method.path, _1.name], _1.types] }
end

project = ENV.fetch("PROJECT") { abort "Set PROJECT to the folder of a documented project." }
abort "Give the project's test command as arguments." if ARGV.empty?
Dir.mktmpdir do |folder|
  FileUtils.cp_r("#{project}/.", folder)
  Dir.chdir(folder) do
    authors = types
    Dir["lib/**/*.rb"].each { File.binwrite(_1, File.binread(_1).gsub(TAG, "")) }
    system(*STEELYARD, "exec", "--infer", "--", *ARGV, out: File::NULL)
    system(*STEELYARD, "fix", "--write", out: File::NULL)
    system(*STEELYARD, "exec", "--", *ARGV, out: File::NULL)
    pairs = types.filter_map { |key, inferred| [authors[key], inferred] if authors[key] }
    puts "#{pairs.size} of the authors' #{authors.size} types were restored"
    { "the same classes" => pairs.count { |theirs, ours| theirs == ours },
      "the same but for nil" => pairs.count { |theirs, ours| theirs - ["nil"] == ours - ["nil"] },
      "a class in common" => pairs.count { |theirs, ours| theirs.intersect?(ours) } }.each do |name, count|
      puts "#{name}: #{count} (#{100 * count / pairs.size}%)"
    end
  end
end
