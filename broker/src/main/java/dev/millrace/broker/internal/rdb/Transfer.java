package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.session.Session;
import java.util.HexFormat;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.LoggerFactory;

/**
 * Sends an export to one client, from a thread of its own. It takes the engine only to hand over a
 * piece, and runs no further ahead of the client than a fixed window.
 */
final class Transfer {
  private static final int PIECE_BYTES = 64 * 1024;
  private static final long WINDOW_BYTES = 1024 * 1024;
  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

  /** A client that stops reading would keep the old state of every changed key in the heap. */
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(60);

  private final Call call;
  private final Engine engine;
  private final Session session;
  private final FileExport export;
  private final byte[] mark;

  Transfer(Engine engine, Call call, FileExport export) {
    this.call = call;
    this.export = export;
    this.engine = engine;
    session = call.session();
    byte[] random = new byte[Code.TRANSFER_MARK_BYTES / 2];
    engine.random().nextBytes(random);
    mark = Bytes.of(HexFormat.of().formatHex(random));
  }

  void run() {
    try (export) {
      chooseVersion();
      byte[] header = Bytes.of("$EOF:" + Bytes.text(mark) + "\r\n");
      send(header, header.length);
      export.writeTo(new RdbOutput(PIECE_BYTES, this::send));
      send(mark, mark.length);
      engine.run(() -> session.client().disconnect(true));
    } catch (RdbException e) {
      whenReady(() -> call.resume(reply -> reply.error("ERR Cannot export: " + e.getMessage())));
    } catch (RuntimeException | VirtualMachineError e) {
      LoggerFactory.getLogger(Transfer.class).warn("An export was given up: {}", e.toString());
      engine.run(() -> session.client().disconnect(false));
    }
  }

  /** No byte of the file has left yet, so the client can still be told of damage. */
  private void chooseVersion() {
    try {
      export.chooseVersion();
    } catch (DamagedBlockException e) {
      throw new RdbException(String.valueOf(e.getMessage()));
    }
  }

  private void send(byte[] piece, int length) {
    boolean sent =
        whenReady(
            () -> {
              session.requestDelivery();
              session.client().writeRaw(piece, length);
            });
    if (!sent) {
      throw new CancellationException("the client left, or stopped reading");
    }
  }

  /** Runs an action with the engine held once the client can take more, unless it never can. */
  private boolean whenReady(Runnable action) {
    long startNanos = System.nanoTime();
    while (System.nanoTime() - startNanos < PATIENCE_NANOS) {
      engine.enter();
      try {
        if (!session.isBlocked()) {
          return false;
        }
        if (session.client().details().outputBytes() < WINDOW_BYTES) {
          action.run();
          return true;
        }
      } finally {
        engine.exit();
      }
      LockSupport.parkNanos(POLL_NANOS);
    }
    return false;
  }
}
