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
  private static final class Ticket {
    final Producer producer;
    final long serial;
    long oldestAwaited;
    boolean answered;

    Ticket(Producer producer) {
      this.producer = producer;
      serial = producer.nextSerial;
    }
  }

  private final Function<Request, CompletableFuture<Response>> sender;

  /** Least recently used first. This object's lock guards it, and all that is in it. */
  private final Map<String, Producer> byKey = new LinkedHashMap<>(16, 0.75f, true);

  /**
   * @param sender resends a request only until it completes that request's future
   */
  Producers(Function<Request, CompletableFuture<Response>> sender) {
    this.sender = sender;
  }

  /**
   * Ends the request with its producer, and sends it.
   *
   * @param serials how many the command takes
   * @param newName makes a name that no producer has had
   */
  CompletableFuture<Response> send(
      String key, Request request, int serials, Supplier<String> newName) {
    Ticket ticket = issue(key, serials, newName);
    request.add("PRODUCER").add(ticket.producer.name).add(ticket.serial).add(ticket.oldestAwaited);
    try {
      return sender.apply(request).whenComplete((reply, failure) -> retire(ticket));
    } catch (RuntimeException e) {
      retire(ticket);
      throw e;
    }
  }

  private synchronized Ticket issue(String key, int serials, Supplier<String> newName) {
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

  private synchronized void retire(Ticket ticket) {
    ticket.answered = true;
    Deque<Ticket> tickets = ticket.producer.tickets;
    while (!tickets.isEmpty() && tickets.element().answered) {
      tickets.remove();
    }
  }
}
