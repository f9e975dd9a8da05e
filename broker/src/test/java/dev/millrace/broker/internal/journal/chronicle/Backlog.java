package dev.millrace.broker.internal.journal.chronicle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Reply;
import java.util.List;

/** The kinds of data that move to disk, each as a line of numbered items. */
enum Backlog {
  STRINGS {
    @Override
    void add(Broker broker, int number) {
      broker.call("SET", "string:" + number, payload(number));
    }

    @Override
    String take(Broker broker, int number) {
      return broker.call("GETDEL", "string:" + number).asString();
    }
  },
  HASHES {
    @Override
    void add(Broker broker, int number) {
      broker.call("HSET", "hash:" + number, "data", payload(number), "waiting", 1);
    }

    @Override
    String take(Broker broker, int number) {
      broker.call("HDEL", "hash:" + number, "waiting");
      String payload = broker.call("HGET", "hash:" + number, "data").asString();
      broker.call("DEL", "hash:" + number);
      return payload;
    }
  },
  LIST {
    @Override
    void add(Broker broker, int number) {
      broker.call("RPUSH", "list", payload(number));
    }

    @Override
    String take(Broker broker, int number) {
      return broker.call("LPOP", "list").asString();
    }
  },
  STREAM {
    @Override
    void add(Broker broker, int number) {
      broker.call("XADD", "stream", "1-" + number, "data", payload(number));
    }

    @Override
    String take(Broker broker, int number) {
      Reply entry = broker.call("XRANGE", "stream", "-", "+", "COUNT", 1).asList().get(0);
      broker.call("XDEL", "stream", "1-" + number);
      return entry.asList().get(1).asList().get(1).asString();
    }
  },
  QUEUE {
    @Override
    void add(Broker broker, int number) {
      broker.call("JOB.ADD", "queue", payload(number), "ID", "job" + number);
    }

    @Override
    String take(Broker broker, int number) {
      List<Reply> job = broker.call("JOB.TAKE", "queue").asList().get(0).asList();
      broker.call("JOB.DONE", "queue", job.get(0).asBytes(), job.get(1).asBytes());
      broker.call("QUEUE.CLEAN", "queue", "completed");
      return job.get(3).asString();
    }
  };

  static final int ITEM_BYTES = 16 << 10;

  abstract void add(Broker broker, int number);

  /** Removes the oldest item, which has this number, and gives its payload. */
  abstract String take(Broker broker, int number);

  /** The text by which an item is found in a file. */
  static String mark(int number) {
    return "<item " + number + ">";
  }

  static String payload(int number) {
    return mark(number) + ".".repeat(ITEM_BYTES - mark(number).length());
  }

  void fill(Broker broker, int from, int to) {
    for (int number = from; number < to; number++) {
      add(broker, number);
    }
  }

  void drain(Broker broker, int from, int to) {
    for (int number = from; number < to; number++) {
      assertThat(take(broker, number).equals(payload(number))).as("item %d", number).isTrue();
    }
  }
}
