# frozen_string_literal: true

RSpec.describe "blocks" do
  it "checks what is yielded and what the block returns" do
    expect_findings(<<~'RUBY')
      class List
        # @yieldparam name [String]
        # @yieldparam index [Integer]
        def pairs(index)
          yield "a", index #~ yieldparam List#pairs index
        end
        # @yieldparam name [String]
        def handed_on(names, &block)
          names.each(&block) #~ yieldparam List#handed_on name
        end
        # @yield [name, index]
        # @yieldparam index [Integer]
        def second_only(index)
          yield :any, index #~ yieldparam List#second_only index
        end
        # @yieldreturn [Boolean]
        def keep = yield
      end
      list = List.new
      list.pairs(0) { |_name, _index| }; list.handed_on(["a"]) { |_name| }; list.keep { true }
      list.pairs("0") { |_name, _index| }
      list.handed_on([:a], &proc { |_name| })
      list.second_only("0") { |_name, _index| }
      list.keep { "yes" } #~ yieldreturn List#keep
    RUBY
  end

  it "judges a block's parameters only where they line up with the tags" do
    expect_findings(<<~'RUBY')
      class List
        # @yieldparam pair [Array(String, Integer)]
        def whole = yield(["a", 1])
        # @yieldparam name [String]
        # @yieldparam index [Integer]
        def packed = yield(["a", 1])
        # @yieldparam name [String]
        # @yieldparam index [Integer]
        def sometimes(flag) = flag ? yield("a", 1) : yield("a")
        # @yieldparam index [Integer]
        def undertagged = yield("a", 1)
        # @yield [:word, text]
        # @yield [:number, value]
        # @yieldparam text [String]
        # @yieldparam value [Integer]
        def either = yield(:word, "a")
      end
      list = List.new
      list.whole { |_name, _index| }; list.whole { |_name,| }; list.whole { |(_name, _index)| }; list.whole { _1 }
      list.packed { |_pair| }; list.packed { |_a, _b, _c| }; list.packed { |*_all| }; list.packed(&:size); list.packed(&method(:Array))
      list.sometimes(false) { |_name, _index| }; list.undertagged { |_name| }; list.either { |_kind, _text| }
    RUBY
  end

  it "leaves a block alone when something else runs it, or when it does not return" do
    expect_findings(<<~'RUBY')
      class Tree
        def initialize(children) = @children = children
        # @yieldparam size [Integer]
        # @yieldreturn [Integer]
        def each = yield(1)
        # @yieldparam size [Integer]
        def walk
          @children.each { |child| child.respond_to?(:walk) ? child.walk { yield _1 } : nil }
          yield 1
        end
      end
      tree = Tree.new([Tree.new([]), "leaf"])
      shared = proc { |size| size }
      tree.each(&shared); shared.call("elsewhere"); tree.walk(&shared)
      tree.each { |size| ["nested"].each { |text| text }; size }
      tree.each { break "out" }; (tree.each { raise "no" } rescue 0); catch(:out) { tree.each { throw :out } }
      tree.each { Thread.new { shared.call("other thread") }.join; 1 }
      def show(list) = list.each { |item| item == 1 ? show(["text"]).size : item }
      show(tree)
      outside = tree.to_enum(:each); outside.next
    RUBY
  end

  it "still judges the outer block after an inner call" do
    expect_findings(<<~'RUBY')
      # @yieldparam item [Integer]
      def each_of(items)
        items.each { |item| yield item } #~ yieldparam Object#each_of item
      end
      each_of([1, "2"]) { |_outer| each_of([3]) { |_inner| } }
    RUBY
  end

  it "judges each fiber's block while their calls interleave" do
    expect_findings(<<~'RUBY')
      # @yieldparam number [Integer]
      def twice(second)
        yield 1
        yield second #~ yieldparam Object#twice number
      end
      first = Fiber.new { twice("2") { |number| Fiber.yield(number) } }
      other = Fiber.new { twice(2) { |number| Fiber.yield(-number) } }
      p first.resume, other.resume, first.resume
      # @yieldparam number [Integer]
      def aside = Thread.new { yield "1" }.join #~ yieldparam Object#aside number
      aside { |number| p number }
    RUBY
  end

  it "takes `self` for any receiver in a refinement and in one object's method, and a splat for no one value" do
    expect_findings(<<~'RUBY')
      module Visits
        refine(Integer) do
          # @yieldparam number [self]
          def visit = yield(self)
        end
      end
      using Visits
      text = +"a"
      # @yieldparam text [self]
      def text.visit = yield(self)
      # @yield [*ids]
      # @yieldparam ids [Array<Integer>]
      def emit(*ids) = yield(*ids)
      1.visit { |number| p number }; text.visit { |same| p same }; emit(1, 2) { |first| p first }
    RUBY
  end
end
