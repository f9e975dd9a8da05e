package dev.millrace.spring.internal.outbox;

import static java.util.Objects.requireNonNull;

import dev.millrace.client.internal.support.Threads;
import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import dev.millrace.client.transport.Transport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.transaction.TransactionStatus;

/**
 * Sends the rows of one key, in the order of their ids. One thread at a time uses it.
 *
 * <p>An add takes three steps: its row is claimed with a producer's name and a serial, sent with
 * them, and deleted. Whoever finds a claimed row sends it under the same claim, and the broker runs
 * a serial only once. So a crash between any two steps repeats nothing, and instances need no
 * leader or lease: several may send the same rows at once, and a frozen one holds up no other.
 *
 * <p>Each send tells the broker that the producer's lower serials are finished. A name is therefore
 * used for a new claim only once this sender has finished the last one.
 */
final class KeySender {
  private static final Logger LOG = LoggerFactory.getLogger(KeySender.class);

  /** A claimed row is known to the broker for this long, at about 300 bytes for each producer. */
  private static final Duration REMEMBER = Duration.ofDays(30);

  /** Rows for one command, and whether they are the last of the key. */
  private record Batch(List<Row> rows, boolean last) {}

  private final String key;
  private final OutboxTable table;
  private final Transport transport;
  private String producer = UUID.randomUUID().toString();
  private long nextSerial = 1;
  private boolean claimIsOpen;

  KeySender(String key, OutboxTable table, Transport transport) {
    this.key = key;
    this.table = table;
    this.transport = transport;
  }

  /** Sends at least the rows that were committed before the call. */
  void sendAll() {
    for (boolean done = false; !done; ) {
      if (claimIsOpen) {
        producer = UUID.randomUUID().toString();
        claimIsOpen = false;
      }
      Batch batch = table.transact(this::nextBatch);
      boolean finished = batch.rows().isEmpty() || send(batch.rows());
      claimIsOpen &= !finished;
      done = finished && batch.last();
    }
  }

  private Batch nextBatch(TransactionStatus transaction) {
    OutboxTable.Head head = table.head(key);
    List<Row> rows = new ArrayList<>();
    for (Row row : head.rows()) {
      if (!rows.isEmpty() && !rows.get(rows.size() - 1).isContinuedBy(row)) {
        break;
      }
      rows.add(row);
    }
    if (!rows.isEmpty() && rows.get(0).producer() == null && isAdd(rows.get(0))) {
      rows.replaceAll(row -> row.claimedBy(producer, nextSerial++));
      if (!table.claim(rows)) {
        transaction.setRollbackOnly();
        return new Batch(List.of(), false);
      }
      claimIsOpen = true;
    }
    return new Batch(rows, head.whole() && rows.size() == head.rows().size());
  }

  /** Returns false if a row was set aside, so that the table must be read again. */
  private boolean send(List<Row> rows) {
    Row first = rows.get(0);
    if (first.kind() == Row.Kind.DAMAGED) {
      return setAside(first, "the row does not hold a command of the outbox");
    }
    try {
      if (isAdd(first)) {
        add(rows);
      } else {
        change(first);
      }
      return true;
    } catch (MillraceException e) {
      boolean sentBefore = e.code().equals("STALE");
      if (rows.size() > 1 && (sentBefore || isForGood(e) || e.isBrokerFull())) {
        // The error may be about any one of them, or about their size together.
        return rows.stream().allMatch(row -> send(List.of(row)));
      }
      if (isForGood(e)) {
        return setAside(first, String.valueOf(e.getMessage()));
      }
      if (!sentBefore) {
        throw e;
      }
      table.transact(() -> table.deleteSent(rows));
      return true;
    }
  }

  private void add(List<Row> rows) {
    Row first = rows.get(0);
    Request request;
    if (first.kind() == Row.Kind.FLOW) {
      request = first.toRequest(key);
    } else {
      request = new Request("JOB.MADD").add(key);
      rows.forEach(row -> row.appendJobTo(request));
    }
    // The caller has committed, and so cannot be told to slow down.
    request.add("OVERLIMIT");
    request.add("PRODUCER").add(requireNonNull(first.producer()));
    request.add(first.serial()).add(first.serial()).add("REMEMBER").add(REMEMBER);
    if (transport.call(request).items().stream().anyMatch(Response::isNil)) {
      LOG.warn("A job of {} was not replaced, since it was running", Threads.printable(key));
    }
    table.transact(() -> table.deleteSent(rows));
  }

  /** A change has no serial, so the row's lock keeps another instance from sending it late. */
  private void change(Row row) {
    // Any wait for the broker happens here, while no connection of the pool is held.
    transport.call(new Request("JOB.AWAIT").add(key).add(row.words().get(2)));
    table.transact(
        () -> {
          if (table.delete(row)) {
            transport.call(row.toRequest(key));
          }
        });
  }

  private boolean setAside(Row row, String refusal) {
    table.transact(() -> table.setAside(key, row, refusal));
    LOG.error(
        "Row {} of {} cannot be sent to {}, and holds back its group until it is deleted or its"
            + " refusal is set to null: {}",
        row.id(),
        table,
        Threads.printable(key),
        Threads.printable(refusal));
    return false;
  }

  private static boolean isAdd(Row row) {
    return row.kind() == Row.Kind.JOB || row.kind() == Row.Kind.FLOW;
  }

  /** Whether the fault is in the command. Others, such as missing rights, can be mended. */
  private static boolean isForGood(MillraceException e) {
    String message = String.valueOf(e.getMessage());
    return e.code().equals("CROSSSLOT")
        || (e.code().equals("ERR")
            && !message.startsWith("ERR internal failure")
            && !message.startsWith("ERR max number of clients"));
  }
}
