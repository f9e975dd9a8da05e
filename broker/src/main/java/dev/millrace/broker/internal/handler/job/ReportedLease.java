package dev.millrace.broker.internal.handler.job;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.jobs.Delivery;
import dev.millrace.broker.internal.jobs.Job;
import dev.millrace.broker.internal.jobs.OpenQueue;
import dev.millrace.broker.internal.session.LeaseListener;

/** A delivery as a {@link LeaseListener} sees it. */
final class ReportedLease extends Delivery implements LeaseListener.Lease {
  private ReportedLease(OpenQueue open, Job held) {
    super(open, held);
  }

  /** Tells the listener, if there is one, that the caller holds this job. */
  static void report(Call call, OpenQueue open, Job held) {
    LeaseListener listener = call.session().leaseListener();
    if (listener != null) {
      listener.leased(call.session().principal(), new ReportedLease(open, held));
    }
  }
}
