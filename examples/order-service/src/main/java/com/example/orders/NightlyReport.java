package com.example.orders;

import dev.millrace.client.JobClient;
import dev.millrace.client.JobQueue;
import dev.millrace.spring.RecurringJob;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

@Component
class NightlyReport {
  private final JdbcTemplate jdbc;
  private final JobQueue<Mail> mail;

  NightlyReport(JdbcTemplate jdbc, JobClient jobs) {
    this.jdbc = jdbc;
    this.mail = jobs.queue("mail", Mail.class);
  }

  @RecurringJob(value = "nightly-report", cron = "${orders.report-cron}", zone = "Europe/Paris")
  void send() {
    long unpaid =
        jdbc.queryForObject("SELECT COUNT(*) FROM orders WHERE status = 'placed'", Long.class);
    mail.add(new Mail("office", "Unpaid orders: " + unpaid));
  }
}
