# One server with a volume. First make its password:
#   kubectl create secret generic millrace --from-file=password=./password
apiVersion: v1
kind: Service
metadata:
  name: millrace
spec:
  selector: {app: millrace}
  ports:
    - {name: resp, port: 6379}
    - {name: http, port: 8080}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: millrace
spec:
  serviceName: millrace
  # A second pod would be a separate server with separate data.
  replicas: 1
  selector:
    matchLabels: {app: millrace}
  template:
    metadata:
      labels: {app: millrace}
    spec:
      securityContext: {runAsNonRoot: true, fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch}
      containers:
        - name: millrace
          # Use the name that you pushed the image under.
          image: example.com/millrace
          args: [--requirepass-file, /etc/millrace/password]
          ports:
            - {name: resp, containerPort: 6379}
            - {name: http, containerPort: 8080}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          # The ports open once the data is loaded. This allows an hour for that.
          startupProbe:
            tcpSocket: {port: resp}
            periodSeconds: 2
            failureThreshold: 1800
          readinessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
          # Not /health, since a restart does not mend a full disk.
          livenessProbe:
            tcpSocket: {port: resp}
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: password, mountPath: /etc/millrace, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: password, secret: {secretName: millrace}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
