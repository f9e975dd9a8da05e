package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Needle;
import org.jspecify.annotations.Nullable;

/** One step of a search for text in jobs, which reads too little to hold up other clients. */
public final class JobSearch {
  public static final int MAX_TEXT_BYTES = 1024;

  private static final int MAX_FIELD_BYTES = 64 * 1024;
  private static final int BYTES_PER_STEP = 512 * 1024;

  /** Finding a job costs about as much as reading this many bytes. */
  private static final int BYTES_PER_JOB = 128;

  private final Needle needle;
  private int readBytes;

  public JobSearch(byte[] text) {
    needle = new Needle(text);
  }

  public boolean isSpent() {
    return readBytes >= BYTES_PER_STEP;
  }

  public boolean matches(Job job) {
    readBytes += BYTES_PER_JOB;
    return isIn(job.key(), 0)
        || isIn(job.options.name, 0)
        || isIn(job.packed, job.payloadOffset)
        || isIn(job.error, 0)
        || isIn(job.result, 0);
  }

  private boolean isIn(byte @Nullable [] field, int from) {
    if (field == null) {
      return false;
    }
    int length = Math.min(field.length - from, MAX_FIELD_BYTES);
    readBytes += length;
    return needle.isIn(field, from, from + length);
  }
}
