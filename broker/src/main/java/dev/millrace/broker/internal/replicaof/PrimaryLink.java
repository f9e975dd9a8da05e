package dev.millrace.broker.internal.replicaof;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.config.Host;
import dev.millrace.broker.internal.config.PrimaryAddress;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.SyncPolicy;
import dev.millrace.broker.internal.script.Scripting;
import dev.millrace.broker.internal.step.PrimaryLinkStatus;
import dev.millrace.broker.internal.step.PrimaryLinkStatus.Phase;
import java.io.IOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows one primary, on a thread of its own, until it is cancelled. It connects again whenever
 * the link breaks, and stops for good at anything that it cannot apply.
 *
 * <p>The commands that have arrived together are applied as one step, which also stores the new
 * position. So after a crash the data is exactly at its position, and the stream goes on from
 * there.
 */
final class PrimaryLink {
  private static final Logger LOG = LoggerFactory.getLogger(PrimaryLink.class);
  private static final long RETRY_NANOS = SECONDS.toNanos(1);
  private static final int BATCH_BYTES = 128 << 10;

  final PrimaryAddress primary;

  private final Engine engine;
  private final Scripting scripting;
  private final @Nullable Host host;
  private final LinkSteps steps;
  private volatile boolean cancelled;
  private volatile @Nullable Socket socket;
  private volatile @Nullable PrimaryInput in;
  private volatile Phase phase = Phase.CONNECTING;
  private volatile StreamPosition applied;
  private volatile @Nullable String problem;
  private volatile long downSinceNanos = System.nanoTime();

  /** The stream's offset, less the bytes that the connection has carried. */
  private volatile long offsetBase;

  /** The engine is held. */
  PrimaryLink(PrimaryAddress primary, Engine engine, Scripting scripting, @Nullable Host host) {
    this.primary = primary;
    this.engine = engine;
    this.scripting = scripting;
    this.host = host;
    steps = new LinkSteps(engine, () -> !cancelled);
    applied = steps.stored.position();
  }

  void start() {
    engine.startWorker("millrace-replicaof", engine.vitals().guard(this::follow));
  }

  /** Has it stay stopped for this cause, in place of {@link #start}. */
  void stop(String cause) {
    problem = cause;
    phase = Phase.STOPPED;
    LOG.error("Not following {}: {}. Mend that, and send REPLICAOF again.", primary, cause);
  }

  /** Once this returns it takes no further step, if the caller holds the engine. */
  void cancel() {
    cancelled = true;
    closeSocket();
  }

  /** Any thread may call. */
  PrimaryLinkStatus status() {
    PrimaryInput input = in;
    Phase now = phase;
    StreamPosition position = applied;
    boolean connected = input != null && now != Phase.CONNECTING && now != Phase.STOPPED;
    long receivedBytes = input == null ? 0 : input.receivedBytes();
    long sinceNanos = input != null && connected ? input.receivedAtNanos() : downSinceNanos;
    return new PrimaryLinkStatus(
        primary,
        now,
        position.replicationId(),
        now == Phase.STREAMING ? offsetBase + receivedBytes : position.offset(),
        position.offset(),
        NANOSECONDS.toMillis(System.nanoTime() - sinceNanos),
        receivedBytes,
        problem);
  }

  private void follow() {
    try {
      while (true) {
        try {
          connectAndStream();
        } catch (IOException e) {
          noteBreak(e);
        } catch (CannotApply e) {
          stopFor(Objects.requireNonNull(e.getMessage()));
          return;
        } catch (CancellationException e) {
          throw e;
        } catch (RuntimeException | Error e) {
          stopFor("it failed here with " + e);
          return;
        }
        long retryAtNanos = System.nanoTime() + RETRY_NANOS;
        steps.await(() -> System.nanoTime() - retryAtNanos >= 0);
      }
    } catch (CancellationException expected) {
      // The broker follows another primary or none, or is closing.
    }
  }

  private void connectAndStream() throws IOException {
    try (Socket opened = new Socket()) {
      socket = opened;
      StreamPosition stored = steps.call(this::prepare);
      PrimaryConnection connection =
          new PrimaryConnection(opened, primary, engine.settings(), host);
      in = connection.in;
      PrimaryConnection.Start start = connection.handshake(engine.settings(), stored);
      try (Acknowledger acknowledger =
              new Acknowledger(connection, engine.journal(), this::forcesEachWrite);
          opened) {
        applied = start.needsCopy() ? copy(connection.in, start.position()) : stored;
        stream(connection.in, start.position(), acknowledger);
      }
    }
  }

  /** Makes sure that the stored state names this primary, and holds nothing that was not stored. */
  private StreamPosition prepare() {
    if (!primary.equals(steps.stored.primary())) {
      steps.stored.follow(primary);
    }
    if (engine.status().isLoading()) {
      FullCopy.discardData(steps.stored, engine);
    }
    return steps.stored.position();
  }

  private StreamPosition copy(PrimaryInput input, StreamPosition position) throws IOException {
    LOG.info("Copying all data from {}", primary);
    problem = null;
    phase = Phase.RECEIVING_COPY;
    try (FullCopy copy = new FullCopy(steps)) {
      copy.receive(input);
      phase = Phase.LOADING_COPY;
      return copy.load(position, scripting);
    }
  }

  private void stream(PrimaryInput input, StreamPosition start, Acknowledger acknowledger)
      throws IOException {
    LOG.info("Following {} from offset {}", primary, start.offset());
    offsetBase = start.offset() - input.consumedBytes();
    problem = null;
    StreamApplier applier = steps.call(() -> new StreamApplier(engine));
    for (List<PrimaryCommand> batch = List.of(); ; batch = readBatch(input)) {
      long offset = offsetBase + input.consumedBytes();
      List<PrimaryCommand> commands = batch;
      if (!steps.call(() -> apply(applier, commands, start.replicationId(), offset))) {
        throw new IOException("this broker's storage failed, and its data went back a little");
      }
      phase = Phase.STREAMING;
      acknowledger.acknowledgeWith(steps.lastPosition(), offset);
    }
  }

  /** What has arrived, up to a modest size, but never a part of a transaction. */
  private List<PrimaryCommand> readBatch(PrimaryInput input) throws IOException {
    List<PrimaryCommand> batch = new ArrayList<>();
    long bytes = 0;
    boolean inTransaction = false;
    do {
      PrimaryCommand command =
          new PrimaryCommand(input.command(engine.settings().heap().inputBytes() - bytes));
      if (command.is("MULTI") || command.is("EXEC")) {
        inTransaction = command.is("MULTI");
      } else if (!command.is("PING") && !command.is("REPLCONF")) {
        // Those two only keep the link alive and ask for an acknowledgement, which every batch
        // gets.
        batch.add(command);
        bytes += command.heapBytes();
      }
    } while (inTransaction || (bytes < BATCH_BYTES && input.hasMore()));
    return batch;
  }

  /** Says whether the data was where the stream had left it. */
  private boolean apply(
      StreamApplier applier, List<PrimaryCommand> commands, String replicationId, long offset) {
    if (!steps.stored.position().equals(applied)) {
      return false;
    }
    try {
      engine.memory().review();
      if (!commands.isEmpty() && engine.memory().roomBytes() < 0) {
        throw new CannotApply(
            "there is no room for "
                + PrimaryCommand.describe(List.of(commands.get(0).args()))
                + "; give this broker more heap or disk");
      }
      int database = applier.apply(applied.database(), commands);
      applied = new StreamPosition(replicationId, offset, database);
      steps.stored.advanceTo(applied);
      return true;
    } catch (CannotApply e) {
      // A part of the batch is applied, so the old position must not be stored beside it.
      steps.stored.fail(Objects.requireNonNull(e.getMessage()));
      throw e;
    }
  }

  private boolean forcesEachWrite() {
    return engine.journal().keepsRecords() && engine.settings().syncPolicy() == SyncPolicy.ALWAYS;
  }

  private void noteBreak(IOException cause) {
    String sentence = Objects.requireNonNullElse(cause.getMessage(), cause.toString());
    if (!cancelled && !engine.isClosed() && !sentence.equals(problem)) {
      LOG.warn("The link to {} is down, and is tried again every second: {}", primary, sentence);
    }
    if (phase != Phase.CONNECTING) {
      downSinceNanos = System.nanoTime();
    }
    problem = sentence;
    phase = Phase.CONNECTING;
  }

  private void stopFor(String cause) {
    downSinceNanos = System.nanoTime();
    try {
      steps.run(
          () -> {
            prepare();
            steps.stored.fail(cause);
          });
    } catch (IOException notStored) {
      // After a restart it meets the same cause again.
    }
    stop(cause);
  }

  private void closeSocket() {
    Socket open = socket;
    try {
      if (open != null) {
        open.close();
      }
    } catch (IOException e) {
      LOG.debug("Cannot close the link to {}", primary, e);
    }
  }
}
