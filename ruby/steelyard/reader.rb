# frozen_string_literal: true

# The child process in which YARD reads comments. YARD patches core classes, so it never enters a checked program.
# The one argument is a folder with `job.json`; the YAML for the job's nth file is written beside it as `n.yml`.

require "json"
require "yaml"

begin
  require "yard"
rescue LoadError => e
  abort "YARD is needed to read comments, but #{RbConfig.ruby} cannot load it (#{e.message}). " \
        "Run `gem install yard`, or `bundle install` if Steelyard is in the Gemfile."
end

require_relative "reader/job"

Steelyard::Reader::Job.new(ARGV.fetch(0)).run
