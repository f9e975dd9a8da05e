package com.example.orders;

import dev.millrace.client.JobClient;
import dev.millrace.client.JobQueue;
import dev.millrace.client.JobState;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Lets the support desk see which mails have used all their attempts, and send them again. */
@RestController
class FailedMails {
  record Failure(String id, Mail mail, String error) {}

  private final JobQueue<Mail> mail;

  FailedMails(JobClient jobs) {
    mail = jobs.queue("mail", Mail.class);
  }

  @GetMapping("/failed-mails")
  List<Failure> list() {
    return mail.list(JobState.FAILED, 0, 100).items().stream()
        .map(job -> new Failure(job.id(), job.payload(), job.error().orElseThrow()))
        .toList();
  }

  @PostMapping("/failed-mails/replay")
  boolean replay(@RequestParam String id) {
    return mail.retry(id);
  }
}
