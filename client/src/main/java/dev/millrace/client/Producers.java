package dev.millrace.client;

import static java.util.concurrent.TimeUnit.MINUTES;

import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Gives each add a {@code PRODUCER} and a serial, by which the broker knows a resend of it.
 *
 * <p>Each key has a producer of its own. Its serials then have no gaps, which keeps the broker's
 * record of them small, and a shard that is down holds up no other's. Any thread may call.
 */
final class Producers {
  /** A key that is used again after this gets a new producer. */
  private static final long IDLE_NANOS = MINUTES.toNanos(5);

  private static final class Producer {
    final String name;

    /** In the order of their serials, from the oldest that has no answer. */
    final Deque<Ticket> tickets = new ArrayDeque<>(2);

    long nextSerial = 1;
    long usedNanos;

    Producer(String name) {
      this.name = name;
    }
  }

  /** The serials of one command. */
  final class Ticket {
    private final Producer producer;
    private final long serial;
    private long oldestAwaited;
    private boolean answered;

    private Ticket(Producer producer) {
      this.producer = producer;
      serial = producer.nextSerial;
    }

    /** Ends the request with its producer, and the serial at this offset among the ticket's. */
    Request mark(Request request, int offset) {
      return request.add("PRODUCER").add(producer.name).add(serial + offset).add(oldestAwaited);
    }

    /**
     * Marks and sends the only request that has these serials.
     *
     * @param sender resends a request only until it completes that request's future
     */
    CompletableFuture<Response> send(
        Request request, Function<Request, CompletableFuture<Response>> sender) {
      try {
        return sender.apply(mark(request, 0)).whenComplete((reply, failure) -> retire());
      } catch (RuntimeException e) {
        retire();
        throw e;
      }
    }

    /** Says that nothing with these serials will be sent again. */
    void retire() {
      synchronized (Producers.this) {
        answered = true;
        while (!producer.tickets.isEmpty() && producer.tickets.element().answered) {
          producer.tickets.remove();
        }
      }
    }
  }

  /** Least recently used first. This object's lock guards it, and all that is in it. */
  private final Map<String, Producer> byKey = new LinkedHashMap<>(16, 0.75f, true);

  /**
   * Gives out the next serials.
   *
   * @param newName makes a name that no producer has had
   */
  synchronized Ticket issue(String key, int serials, Supplier<String> newName) {
    long nowNanos = System.nanoTime();
    Producer producer = byKey.get(key);
    if (producer == null) {
      Iterator<Producer> oldest = byKey.values().iterator();
      while (oldest.hasNext() && nowNanos - oldest.next().usedNanos > IDLE_NANOS) {
        oldest.remove();
      }
      producer = new Producer(newName.get());
      byKey.put(key, producer);
    }
    Ticket ticket = new Ticket(producer);
    producer.nextSerial += serials;
    producer.usedNanos = nowNanos;
    producer.tickets.add(ticket);
    ticket.oldestAwaited = producer.tickets.element().serial;
    return ticket;
  }
}
