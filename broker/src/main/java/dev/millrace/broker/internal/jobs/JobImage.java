package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.effect.EffectWriter;

/** One job as the effects that rebuild it. That is its form in a snapshot, and in a run on disk. */
final class JobImage {
  /** The owner of a job that has changed since it was added, and that no store holds. */
  private static final Object NO_STORE = new Object();

  private JobImage() {}

  static void write(Object stored, EffectSink out) {
    if (!(stored instanceof Job job)) {
      out.begin(QueueEffect.ADD).putBytes((byte[]) stored);
      return;
    }
    out.begin(QueueEffect.ADD).putBytes(job.packed);
    writeChanges(job, out);
  }

  /** What {@link #write} gives, each effect after its code, but without a copy of the payload. */
  static byte[][] piecesOf(Job job) {
    EffectWriter head =
        new EffectWriter().putLong(QueueEffect.ADD).putLengthOfBytes(job.packed.length);
    EffectWriter changes = new EffectWriter();
    if (!job.isView()) {
      writeChanges(job, changes::putLong);
    }
    return new byte[][] {head.toBytes(), job.packed, changes.toBytes()};
  }

  private static void writeChanges(Job job, EffectSink out) {
    job.writeState(out.begin(QueueEffect.STATE).putBytes(job.key()));
    for (byte[] attempt : job.history) {
      out.begin(QueueEffect.ATTEMPT).putBytes(job.key()).putBytes(attempt);
    }
    for (byte[] line : job.logLines) {
      out.begin(QueueEffect.LOG).putBytes(job.key()).putBytes(line);
    }
    for (int index = 0; index < job.childCount(); index++) {
      Child child = job.child(index);
      if (child.coldValue() != null && out.namesBlocks()) {
        child.writeCold(out.begin(QueueEffect.COLD_CHILD).putBytes(job.key()).putLong(index));
      } else {
        loaded(child, job, out)
            .write(out.begin(QueueEffect.CHILD).putBytes(job.key()).putLong(index));
      }
    }
  }

  private static Child loaded(Child child, Job parent, EffectSink out) {
    try {
      return child.coldValue() == null ? child : child.with(child.status(), child.value());
    } catch (DamagedBlockException e) {
      String holder = Bytes.quote(parent.key());
      out.leaveOut(
          "the result that " + holder + " holds of its child " + Bytes.quote(child.id()), e);
      return child.with(child.status(), null);
    }
  }

  /** Reads what {@link #write} gave, each effect after its code. A view comes back as a view. */
  static Job read(EffectReader in) {
    in.getInt();
    Job job = Job.of(in.getBytes());
    while (in.hasMore()) {
      int operation = in.getInt();
      in.skipBytes();
      job.owner = NO_STORE;
      switch (operation) {
        case QueueEffect.STATE -> job.readState(in);
        case QueueEffect.ATTEMPT -> job.appendAttempt(in.getBytes());
        case QueueEffect.LOG -> job.appendLogLine(in.getBytes());
        case QueueEffect.CHILD -> job.putChild(in.getInt(), Child.read(in));
        default -> throw new IllegalArgumentException("unknown part " + operation + " of a job");
      }
    }
    return job;
  }
}
