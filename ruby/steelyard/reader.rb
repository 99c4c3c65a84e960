# frozen_string_literal: true

# The child process in which YARD reads comments. YARD patches core classes, so it never enters a checked program.
# The one argument is a folder with `job.json`; the sheet of the job's nth file is written beside it as `n.json`.

# Loading is most of a small job. It makes little garbage, and needs RubyGems only to find what is not on the load path.
GC.disable
autoload :Gem, "rubygems"

begin
  %w[yard/config json yard/version].each { require _1 }
  # Later releases do without these two, which a later Ruby has only as gems.
  %w[logger ostruct].each { require _1 } if YARD::VERSION[/\d+\z/].to_i < 37
rescue LoadError => e
  retry if require "rubygems"
  abort "YARD is needed to read comments, but #{RbConfig.ruby} cannot load it (#{e.message}). " \
        "Run `gem install yard`, or `bundle install` if Steelyard is in the Gemfile."
end

# The job says which plug-ins to load. YARD would look for itself, heedless of `--safe`, and patch RubyGems to do so.
YARD::Config.singleton_class.prepend(Module.new { def load = nil })
$LOADED_FEATURES.concat($LOAD_PATH.resolve_feature_path("yard/rubygems/backports").to_a.drop(1))
# YARD's `@!parse` counts on a Set, which Ruby 3.1 does not load by itself.
require "set" unless defined?(Set)
require "yard"

require_relative "reader/job"

Steelyard::Reader::Job.new(ARGV.fetch(0)).run
