package dev.millrace.broker.internal.handler.admin;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.engine.CommandObserver;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.handler.admin.ProcessFigures.CpuTime;
import dev.millrace.broker.internal.reply.ReplySink;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One run of {@code HOTKEYS}. Only commands with keys count, and their cost is split evenly among
 * those. A script counts as one command, and a transaction as its commands.
 */
final class HotKeySurvey implements CommandObserver {
  /** What RESP adds to a bulk string beside its length: a type letter and two line ends. */
  private static final int FRAMING_BYTES = 5;

  enum Metric {
    CPU,
    NET
  }

  private final Engine engine;
  private final Set<Metric> metrics;
  private final int reportedKeys;
  private final int sampleRatio;
  private final long limitNanos;
  private final long startMillis;
  private final long startNanos;
  private final CpuTime cpuAtStart = cpuNow();
  private final KeyCosts nanos = new KeyCosts();
  private final KeyCosts bytes = new KeyCosts();
  private long totalNanos;
  private long totalBytes;
  private @Nullable Reading end;
  private @Nullable Call measured;
  private long nanosBefore;
  private long bytesBefore;

  private record Reading(long elapsedNanos, CpuTime cpu) {}

  HotKeySurvey(
      Engine engine,
      Set<Metric> metrics,
      int reportedKeys,
      int sampleRatio,
      @Nullable Duration limit) {
    this.engine = engine;
    this.metrics = metrics;
    this.reportedKeys = reportedKeys;
    this.sampleRatio = sampleRatio;
    limitNanos = limit == null ? Long.MAX_VALUE : limit.toNanos();
    startMillis = engine.clock().wallMillis();
    startNanos = engine.clock().monotonicNanos();
  }

  /** Also stops a survey whose time is up. */
  boolean isActive() {
    if (end == null && elapsedNanos() == limitNanos) {
      stop();
    }
    return end == null;
  }

  void stop() {
    end = new Reading(elapsedNanos(), cpuNow());
    engine.dispatcher().removeObserver(this);
  }

  // While a slow script lets others in, it stays the command that is measured.
  @Override
  public void before(Call call) {
    if (!call.spec().keys().isEmpty()
        && !call.isFromScript()
        && engine.busyError() == null
        && isActive()) {
      measured = call;
      bytesBefore = call.session().client().writtenBytes();
      nanosBefore = engine.clock().monotonicNanos();
    }
  }

  @Override
  public void after(Call call) {
    if (call != measured) {
      return;
    }
    measured = null;
    long tookNanos = engine.clock().monotonicNanos() - nanosBefore;
    long tookBytes = call.session().client().writtenBytes() - bytesBefore + requestBytes(call);
    totalNanos += tookNanos;
    totalBytes += tookBytes;
    if (sampleRatio == 1 || engine.random().nextInt(sampleRatio) == 0) {
      List<byte[]> keys = new ArrayList<>();
      call.spec().keys().forEach(spec -> spec.locate(call.args(), at -> keys.add(call.arg(at))));
      for (byte[] key : keys) {
        nanos.add(key, tookNanos / keys.size());
        bytes.add(key, tookBytes / keys.size());
      }
    }
  }

  void writeTo(ReplySink reply) {
    boolean active = isActive();
    boolean cpu = metrics.contains(Metric.CPU);
    boolean net = metrics.contains(Metric.NET);
    Reading last = end == null ? new Reading(elapsedNanos(), cpuNow()) : end;
    reply.map(7 + (cpu ? 3 : 0) + (net ? 2 : 0));
    Names.writeField(reply, "tracking-active", active ? 1 : 0);
    Names.writeField(reply, "sample-ratio", sampleRatio);
    reply.bulk("selected-slots");
    reply.array(1);
    reply.array(2);
    reply.integer(0);
    reply.integer(HashSlot.COUNT - 1);
    Names.writeField(reply, "all-commands-all-slots-us", NANOSECONDS.toMicros(totalNanos));
    Names.writeField(reply, "net-bytes-all-commands-all-slots", totalBytes);
    Names.writeField(reply, "collection-start-time-unix-ms", startMillis);
    Names.writeField(reply, "collection-duration-ms", NANOSECONDS.toMillis(last.elapsedNanos()));
    if (cpu) {
      Names.writeField(
          reply, "total-cpu-time-user-ms", last.cpu().userMillis() - cpuAtStart.userMillis());
      Names.writeField(
          reply, "total-cpu-time-sys-ms", last.cpu().systemMillis() - cpuAtStart.systemMillis());
    }
    if (net) {
      Names.writeField(reply, "total-net-bytes", totalBytes);
    }
    if (cpu) {
      reply.bulk("by-cpu-time-us");
      nanos.writeHighest(reply, reportedKeys, NANOSECONDS::toMicros);
    }
    if (net) {
      reply.bulk("by-net-bytes");
      bytes.writeHighest(reply, reportedKeys, cost -> cost);
    }
  }

  private long elapsedNanos() {
    return Math.min(limitNanos, engine.clock().monotonicNanos() - startNanos);
  }

  private static CpuTime cpuNow() {
    return Objects.requireNonNullElse(ProcessFigures.cpuTime(), new CpuTime(0, 0));
  }

  /** The command's size as an array of bulk strings. */
  private static long requestBytes(Call call) {
    long size = ("*" + call.count() + "\r\n").length();
    for (byte[] argument : call.args()) {
      size += (long) FRAMING_BYTES + Integer.toString(argument.length).length() + argument.length;
    }
    return size;
  }
}
