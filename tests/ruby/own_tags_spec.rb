# frozen_string_literal: true

RSpec.describe "Steelyard's own tags" do
  let(:glue) { File.join(ROOT, "ruby") }

  it "hold while the comment reader reads its own source" do
    files = Dir[File.join(glue, "**/*.rb")] + [project.write("lib/more.rb" => <<~'RUBY').path("lib/more.rb")]
      # @attr [String] old
      class More
        # @!method declared(a)
        #   @param a [String]
        # @!parse def parsed; end
        # @overload one(a, b = {})
        #   @option b [String] :key (nil)
        # @return (see #declared)
        # @odd
        private def one(a = 1, b: 2) = a in String
      end
    RUBY
    project.write("job/job.json" => JSON.dump(files:, shares: [[*0...files.size]], macros: [], tags: ["own"], plugins: [], scripts: [], registry: nil))
    result = project.json("run", "--path", "#{glue}/steelyard/reader", "#{glue}/steelyard/reader.rb", "job")
    expect(result).to have_attributes(findings: [], warnings: [], exit: 0)
    expect(result.report["coverage"]["called"]).to be > 30
  end

  it "hold while the glue serves a test run" do
    project.write(".steelyard.yml" => "format: json\noutput: report.json\npaths: [lib, #{glue.to_json}]\n")
    project.write("lib/a.rb" => "class A\n  # @return [Integer]\n  def self.a = 1\nend\n", "spec/a_spec.rb" => <<~'RUBY')
      require "a"
      RSpec.describe A do
        it { allow(A).to receive(:a).and_return(1); A.a; class_double(A, a: 1).a }
        it { allow_any_instance_of(A).to receive(:to_s); A.new.to_s }
        it { Steelyard.check(on_violation: ->(_) {}) { A.a }; Steelyard.start; Steelyard.stop }
        it { forall("Integer") { |number| expect(number).to be_an(Integer) } }
      end
    RUBY
    result = project.rspec("--require", "steelyard/rspec")
    expect(result).to have_attributes(out: include("4 examples, 0 failures"), findings: [], warnings: [], exit: 0)
    expect(result.report["coverage"]["called"]).to be > 15
  end
end
