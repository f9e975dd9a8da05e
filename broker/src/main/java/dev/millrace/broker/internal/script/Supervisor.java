package dev.millrace.broker.internal.script;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.broker.internal.cluster.SlotClaim;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.memory.Admission;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Watches the one script that is running: how long it takes, and how much it writes.
 *
 * <p>It reads real time, not the broker's clock, so that a script on a manual clock can be killed.
 */
final class Supervisor {
  private static final int WRITE_OVERHEAD_BYTES = 16;

  /** A run counts as writing much if it writes more than the heap's size divided by this. */
  private static final int LARGE_WRITE_DIVISOR = 256;

  private static final long YIELD_GAP_NANOS = MILLISECONDS.toNanos(1);

  private final Engine engine;
  private @Nullable Watch running;

  Supervisor(Engine engine) {
    this.engine = engine;
  }

  /** Watches a script until the watch is closed. */
  Watch begin(Call call, Script script) {
    if (engine.isCluster() && script.has(ScriptFlag.NO_CLUSTER)) {
      throw new ErrorReply("ERR Can not run script on cluster, 'no-cluster' flag is set.");
    }
    engine.beginScript();
    Admission admission = engine.admission();
    if (!script.writeHistory().hasWritten || script.writeHistory().hasWrittenMuch) {
      admission.tryOut();
    }
    if (script.has(ScriptFlag.ALLOW_OOM)) {
      admission.useReserve();
    } else if (script.declaresWrites()) {
      admission.requireFreeing();
    }
    Watch watch = new Watch(call, script);
    running = watch;
    return watch;
  }

  void kill(Call call, ScriptKind kind) {
    if (running == null) {
      throw new ErrorReply("NOTBUSY No scripts in execution right now.");
    }
    if (running.writtenBytes > 0) {
      throw new ErrorReply(
          "UNKILLABLE Sorry the script already executed write commands against the dataset. You"
              + " can either wait the script termination or kill the server in a hard way using"
              + " the SHUTDOWN NOSAVE command.");
    }
    refuseIfBusyWithOtherThan(kind);
    running.killed = true;
    call.reply().ok();
  }

  /** Answers {@code BUSY} if a script of the other kind is running. */
  void refuseIfBusyWithOtherThan(ScriptKind kind) {
    if (running != null && running.script.kind() != kind) {
      throw new ErrorReply(running.script.kind().busyError);
    }
  }

  void describeRunning(ReplySink reply) {
    if (running == null) {
      reply.nullBulk();
      return;
    }
    reply.map(3);
    reply.bulk("name");
    reply.bulk(running.script.name());
    reply.bulk("command");
    reply.array(running.call.count());
    running.call.argsFrom(0).forEach(reply::bulk);
    reply.bulk("duration_ms");
    reply.integer(NANOSECONDS.toMillis(System.nanoTime() - running.startNanos));
  }

  /** One run. Its checks return the error that must end the script, or null if it may go on. */
  final class Watch implements AutoCloseable {
    private final Call call;
    private final Script script;

    private boolean timed;
    private long startNanos;
    private long lastYieldNanos;
    private boolean killed;

    private long writtenBytes;
    private @Nullable SlotClaim slot;

    private Watch(Call call, Script script) {
      this.call = call;
      this.script = script;
    }

    /** Lets other clients in, if the script has run too long. It must be between two commands. */
    @Nullable String checkTime() {
      long nowNanos = System.nanoTime();
      if (!timed) {
        // Most scripts end before their first check, and so never read the clock.
        timed = true;
        startNanos = nowNanos;
        lastYieldNanos = nowNanos;
      }
      if (nowNanos - lastYieldNanos >= YIELD_GAP_NANOS && isOverdue(nowNanos)) {
        if (lastYieldNanos == startNanos) {
          LoggerFactory.getLogger(Supervisor.class)
              .warn("Script {} is slow, so other clients get BUSY until it ends", script.name());
        }
        engine.yieldWhileBusy(script.kind().busyError);
        lastYieldNanos = System.nanoTime();
      }
      return killed ? "ERR Script killed by user with SCRIPT KILL..." : null;
    }

    /** Comes before each command that writes or publishes. */
    @Nullable String checkEffects(CommandSpec spec, byte[][] args) {
      HeapShares heap = engine.settings().heap();
      if (engine.admission().isOversized()
          || writtenBytes > Math.min(heap.heapBytes() / 8, 1 << 30)) {
        return "OOM Script wrote or published more than its limit; split the work, or raise -Xmx.";
      }
      // The arguments are counted too. A loop that overwrites one key keeps no more data, but it
      // must still end, as a script that has written cannot be killed.
      if (spec.has(Flag.WRITE)) {
        writtenBytes += WRITE_OVERHEAD_BYTES;
        for (byte[] arg : args) {
          writtenBytes += arg.length;
        }
      }
      return null;
    }

    /** Undoes the changes of a run that has ended for lack of memory. */
    void undo(String error) {
      script.writeHistory().hasWrittenMuch = true;
      Admission admission = engine.admission();
      if (!admission.reject(error) && admission.hasChanged() && engine.journal().keepsRecords()) {
        // No trial can undo these changes. This failure makes the engine reload its stored state.
        throw new IllegalStateException(error);
      }
    }

    /** Comes before each command in a cluster. Its error fails only that command. */
    @Nullable String checkSlots(CommandSpec spec, byte[][] args) {
      SlotClaim own = new SlotClaim();
      if (!own.add(spec, args)) {
        return "ERR Command '"
            + spec.name()
            + "' in script attempted to access keys that don't hash to the same slot";
      }
      if (own.hasSlot() && !engine.router().servesScript(call.session(), own.slot())) {
        return "ERR Script attempted to access a non local key in a cluster node";
      }
      if (slot == null) {
        slot = new SlotClaim();
        slot.add(call.spec(), call.args());
      }
      boolean mayCross = script.flags() == null || script.has(ScriptFlag.ALLOW_CROSS_SLOT_KEYS);
      return mayCross || slot.add(spec, args)
          ? null
          : "ERR Script attempted to access keys that do not hash to the same slot";
    }

    @Override
    public void close() {
      running = null;
      script.writeHistory().hasWritten |= writtenBytes > 0;
      script.writeHistory().hasWrittenMuch |=
          writtenBytes > engine.settings().heap().heapBytes() / LARGE_WRITE_DIVISOR;
    }

    private boolean isOverdue(long nowNanos) {
      long thresholdMillis = engine.settings().busyReplyThresholdMillis();
      return thresholdMillis > 0 && NANOSECONDS.toMillis(nowNanos - startNanos) >= thresholdMillis;
    }
  }
}
