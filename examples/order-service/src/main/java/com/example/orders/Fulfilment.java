package com.example.orders;

import dev.millrace.client.JobClient;
import dev.millrace.client.JobOptions;
import dev.millrace.client.JobQueue;
import dev.millrace.spring.JobListener;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

/** Moves paid orders on, and tells their customers. */
@Component
class Fulfilment {
  record Step(String order, String customer, String status) {}

  private final JdbcTemplate jdbc;
  private final JobQueue<Mail> mail;

  Fulfilment(JdbcTemplate jdbc, JobClient jobs) {
    this.jdbc = jdbc;
    this.mail = jobs.queue("mail", Mail.class);
  }

  @Transactional
  @JobListener("fulfilment")
  void take(Step step) {
    // A job can run twice, so the second run must change nothing.
    String update = "UPDATE orders SET status = ? WHERE id = ? AND status <> ?";
    if (jdbc.update(update, step.status(), step.order(), step.status()) == 1) {
      mail.add(
          new Mail(step.customer(), "Order " + step.order() + " is " + step.status()),
          JobOptions.defaults().group(step.customer()));
    }
  }
}
