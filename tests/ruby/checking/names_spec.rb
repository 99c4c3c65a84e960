# frozen_string_literal: true

RSpec.describe "names" do
  it "resolves them as Ruby would, and lets a core class of the same name pass too" do
    expect_findings(<<~'RUBY')
      require "set"
      class Item; end
      module Shop
        class Item; end
        class Set; end
        class Boolean; end
        module Backend; end
        module Deep; class Gadget; end; end
        class Base; Inner = Class.new; end
        class Cart < Base
          Hidden = Class.new
          private_constant :Hidden
          # @param item [Item]
          def near(item) = item
          # @param item [::Item]
          def top(item) = item
          # @param set [Set<Integer>]
          # @param flag [Boolean]
          def shadowed(set, flag = true) = [set, flag]
          # @param value [Inner, Hidden, Backend]
          def inherited(value) = value
          # @param gadget [Gadget]
          def guessed(gadget) = gadget
          # @param number [Bignum, Bool]
          def old(number) = number
        end
      end
      class Shop::Till
        # @param item [Item]
        def either(item) = item
      end
      Warning[:deprecated] = true
      cart = Shop::Cart.new
      cart.near(Shop::Item.new); cart.top(Item.new); cart.shadowed(Set[1], false); cart.shadowed(Shop::Set.new, Shop::Boolean.new)
      cart.inherited(Shop::Base::Inner.new); cart.inherited(Shop::Backend); cart.guessed(Shop::Deep::Gadget.new); cart.old(1); cart.old(true)
      Shop::Till.new.either(Item.new); Shop::Till.new.either(Shop::Item.new)
      cart.near(Item.new) #~ param Shop::Cart#near item
      cart.top(Shop::Item.new) #~ param Shop::Cart#top item
      cart.shadowed(Set["1"]) #~ param Shop::Cart#shadowed set
      cart.inherited(1) #~ param Shop::Cart#inherited value
      cart.guessed(1) #~ param Shop::Cart#guessed gadget
      cart.old(1.5) #~ param Shop::Cart#old number
    RUBY
  end

  it "takes `:to_i` for a duck type as well as for that symbol" do
    expect_findings(<<~'RUBY')
      # @param count [:to_i]
      # @param order [:asc]
      def take(count, order = :asc) = [count, order]
      take("1"); take(:to_i)
      take([]) #~ param Object#take count
      take(1, "asc") #~ param Object#take order
    RUBY
  end

  it "sees the constants of `class << self`" do
    expect_findings(<<~'RUBY')
      class Item; end
      module Parts; class Part; end; end
      class Cart
        extend Parts
        class Part; end
        class << self
          class Item; end
          # @return [Item]
          def item = Item.new
          # @param part [Part]
          def fit(part) = part
        end
      end
      Cart.item; Cart.fit(Parts::Part.new)
      Cart.fit(1) #~ param Cart.fit part
    RUBY
  end

  it "triggers no autoload, and follows classes that come later or are reloaded" do
    expect_findings(<<~'RUBY', files: { "lazy.rb" => "puts 'loaded'\nclass Lazy; end\n" })
      autoload :Lazy, "./lazy.rb"
      # @param value [Lazy]
      def lazy(value) = value
      # @param value [Later]
      def later(value) = value
      lazy(1); later(1); puts "not yet"
      lazy(Lazy.new)
      class Later; end
      old = Later.new
      Object.send(:remove_const, :Later)
      class Later; end
      later(Later.new); later(old)
      lazy(1) #~ param Object#lazy value
      later(1) #~ param Object#later value
    RUBY
  end

  it "judges by what a constant holds now, even after a violation of it" do
    result = expect_findings(<<~'RUBY')
      module Shop
        Price = Integer
        # @param price [Price]
        def self.charge(price) = price
        # @param price [Price]
        def self.refund(price) = price
      end
      Shop.charge(1); Shop.charge(:free) #~ param Shop.charge price
      Shop.send(:remove_const, :Price)
      Shop.const_set(:Price, Float)
      Shop.charge(1.5); Shop.refund(1.5)
    RUBY
    expect(result.report["violations"].map { _1.values_at("actual", "count") }).to eq([["Symbol", 1]])
  end

  it "accepts stand-ins, and sends a proxy no message" do
    expect_findings(<<~'RUBY')
      require "delegate"
      class Claims
        def is_a?(klass) = klass == String || super
      end
      class Ghost
        def respond_to_missing?(name, _) = name == :read
        def method_missing(*) = puts("sent")
      end
      class Proxy < BasicObject
        def method_missing(*) = ::Kernel.puts("sent")
      end
      class Lazy < Delegator
        def initialize = nil
        def __getobj__ = puts("loaded")
      end
      class Grumpy
        def is_a?(_) = raise("no")
      end
      class Shy
        private def read = 1
      end
      # @param text [String]
      def text(text) = nil
      # @param list [Array<String>]
      def list(list) = nil
      # @param source [#read]
      def duck(source) = nil
      # @param sink [#write]
      def sink(sink) = nil
      text(SimpleDelegator.new(SimpleDelegator.new("a"))); text(Claims.new); text(Lazy.new); text(Grumpy.new)
      list([Claims.new, SimpleDelegator.new("a")]); list(DelegateClass(Array).new(["a"])); duck(Ghost.new); duck(Proxy.new)
      text(SimpleDelegator.new(1)) #~ param Object#text text
      list(SimpleDelegator.new([1])) #~ param Object#list list
      text(Proxy.new) #~ param Object#text text
      duck(Shy.new) #~ param Object#duck source
      sink(Ghost.new) #~ param Object#sink sink
    RUBY
  end

  it "resolves them for each class that one `def` has run for" do
    expect_findings(<<~'RUBY')
      module Model
        def self.included(base)
          base.const_set(:Config, Class.new)
          base.class_eval do
            # @yieldparam record [self]
            # @return [Config]
            def edit(config = self.class::Config.new) = (yield self; config)
            # @param config [Config]
            def keep(config) = nil
          end
        end
      end
      class Cart; include Model; end
      class User; include Model; end
      [Cart, User, *Array.new(40) { Class.new { include Model } }].cycle(2) { |model| model.new.edit { |_record| } }
      User.new.edit(1) { |_record| } #~ return User#edit
      Cart.new.keep(Cart::Config.new)
      User.new.keep(Cart::Config.new) #~ param User#keep config
    RUBY
  end

  it "takes a literal String for its text, whatever its encoding" do
    expect_findings(<<~'RUBY')
      # @param letter ["é"]
      def take(letter) = nil
      take("é".encode("ISO-8859-1"))
      take("e") #~ param Object#take letter
    RUBY
  end
end
