package dev.millrace.broker.internal.handler.job;

import dev.millrace.broker.internal.reply.ReplySink;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** The part of a listing that a command asks for. */
final class Page {
  static final String SYNTAX = "[FROM offset:int] [COUNT count:int]";
  static final int DEFAULT_COUNT = 100;
  static final int MAX_COUNT = 10_000;

  int from;
  int count;

  Page(int count) {
    this.count = count;
  }

  /** Reads the rest of the arguments. */
  static Page parse(Args args, int defaultCount) {
    Page page = new Page(defaultCount);
    while (args.hasMore()) {
      page.readOption(args);
    }
    return page;
  }

  void readOption(Args args) {
    if (args.skip("FROM")) {
      from = args.integer("FROM", 0, Integer.MAX_VALUE);
    } else {
      args.expect("COUNT");
      count = args.integer("COUNT", 1, MAX_COUNT);
    }
  }

  /** Writes the next offset, and this page's elements out of so many. */
  void write(ReplySink reply, int size, IntConsumer element) {
    int length = Math.max(0, Math.min(count, size - from));
    begin(reply, from + length, size, length);
    IntStream.range(from, from + length).forEach(element);
  }

  static void begin(ReplySink reply, int next, int size, int length) {
    reply.array(2);
    reply.integer(next < size ? next : 0);
    reply.array(length);
  }
}
