# frozen_string_literal: true

# Seeded programs, in which the program itself says what should be found.
RSpec.describe "frames" do
  let(:random) { Random.new(Integer(ENV.fetch("SEED", 1))) }

  def pick(*choices) = choices.sample(random:)

  def on_both_paths(source)
    project.write("script.rb" => source)
    %w[0 1].map do |portable|
      project.json("run", "script.rb", env: { "STEELYARD_PORTABLE" => portable }).tap { expect(_1.exit).to eq(1), _1.err }
    end
  end

  describe "of generated parameter lists" do
    # Each parameter as [name, how it is declared, how a value is passed].
    def parameters
      some = ->(prefix, declared, passed) { Array.new(random.rand(3)) { |n| "#{prefix}#{n}" }.map { [_1, declared.gsub("N", _1), passed.gsub("N", _1)] } }
      [*some.call("a", "N", "V"), *pick([], [[nil, "(_x, _y)", "[1, 2]"]]), *some.call("o", "N = #{pick("1", "1.abs", "ACE")}", "V"),
       *pick([], [%w[r *r V]]), *some.call("z", "N", "V"),
       *(some.call("k", "N:", "N: V") + some.call("d", "N: #{pick("1", "1.abs")}", "N: V")).shuffle(random:),
       *pick([], [["w", "**w", "more: V"]]), *pick([], [[nil, "&b", "&:to_s"]])]
    end

    def method_and_call(index)
      list = parameters
      bad = list.filter_map(&:first).select { random.rand < 0.4 }
      tags = list.filter_map(&:first).shuffle(random:).map { "# @param #{_1} [Integer]\n" }.join
      body = pick("1", "local = 1; local", "a = b = c = 1; proc { a + b + c }", "binding")
      arguments = list.map { |name, _, passed| passed.sub("V", bad.include?(name) ? ":#{name}" : "2") }
      ["#{tags}def m#{index}(#{list.map { _1[1] }.join(", ")}) = (#{body})\nm#{index}(#{arguments.join(", ")})\n",
       bad.map { "param Object#m#{index} #{_1}" }]
    end

    it "give both paths the very arguments that were passed" do
      sources, expected = Array.new(300) { method_and_call(_1) }.transpose
      frames, portable = on_both_paths("ACE = 1\n#{sources.join}")
      expect(frames.findings).to match_array(expected.flatten)
      expect(frames.report["violations"].reject { _1["value"].include?(":#{_1["name"]}") }).to be_empty
      expect(portable.report).to eq(frames.report)
    end
  end

  describe "of generated control flow" do
    def flow(depth)
      return pick("1", "nil", "return", "return 1", "raise", "throw :out", "yield", "return if @never", "return unless @never", "@never") if depth.zero?

      a, b = Array.new(2) { flow(random.rand(depth)) }
      pick("begin\n#{a}\nrescue\n#{b}\nend", "begin\n#{a}\nensure\n#{b}\nend", "if @never\n#{a}\nelse\n#{b}\nend", "#{a}\n#{b}",
           "[1].each do\n#{a}\nend\n#{b}", "begin; #{a}; ensure; #{b}; end", "while (@turns += 1).odd? && @turns < 9\n#{a}\nend")
    end

    it "never pass an unwinding off as a returned nil" do
      methods = Array.new(600) { "# @return [Integer]\ndef m#{_1}\n#{flow(3)}\nend\n" }
      frames, portable = on_both_paths(methods.join + <<~'RUBY')
        600.times do |n|
          [-> { send("m#{n}") { 1 } }, -> { send("m#{n}") { raise } }, -> { send("m#{n}") { return 1 } }].each do |call|
            @turns = 0
            catch(:out) { puts "return Object#m#{n}" if call.call.nil? }
          rescue RuntimeError
            next
          end
        end
      RUBY
      real = frames.out.lines(chomp: true).uniq
      expect((frames.findings | portable.findings) - real).to be_empty
      # A nil that `return` throws from a block or a clause looks like an unwinding.
      plain = real.reject { |finding| methods[Integer(finding[/\d+/])].match?(/each|rescue|ensure|while/) }
      expect(plain).to include(anything).and all(satisfy { frames.findings.include?(_1) })
    end
  end
end
