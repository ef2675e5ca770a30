# The validating webhook. It needs cert-manager, and the "#webhook" lines of manager.yaml.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: scaleset-webhook
  namespace: scaleset-system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: scaleset-webhook
  namespace: scaleset-system
spec:
  secretName: scaleset-webhook
  dnsNames: [scaleset-webhook.scaleset-system.svc]
  issuerRef: {kind: Issuer, name: scaleset-webhook}
---
apiVersion: v1
kind: Service
metadata:
  name: scaleset-webhook
  namespace: scaleset-system
spec:
  selector: {app: scaleset-controller}
  ports: [{port: 443, targetPort: webhook}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: scaleset-webhook
  annotations:
    cert-manager.io/inject-ca-from: scaleset-system/scaleset-webhook
webhooks:
  - name: scalesetmachinepools.infrastructure.cluster.x-k8s.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service:
        name: scaleset-webhook
        namespace: scaleset-system
        path: /validate-infrastructure-cluster-x-k8s-io-v1alpha1-scalesetmachinepool
    rules:
      - apiGroups: [infrastructure.cluster.x-k8s.io]
        apiVersions: [v1alpha1]
        resources: [scalesetmachinepools]
        operations: [CREATE, UPDATE]
    # The controller saves its State before it sends a join token. An expired
    # certificate or an invalid variable must not stop that.
    matchConditions:
      - name: not-the-controller
        expression: "!request.userInfo.username.endsWith(':scaleset-controller')"
  - name: scalesetmachinepooltemplates.infrastructure.cluster.x-k8s.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service:
        name: scaleset-webhook
        namespace: scaleset-system
        path: /validate-infrastructure-cluster-x-k8s-io-v1alpha1-scalesetmachinepooltemplate
    rules:
      - apiGroups: [infrastructure.cluster.x-k8s.io]
        apiVersions: [v1alpha1]
        resources: [scalesetmachinepooltemplates]
        operations: [CREATE, UPDATE]
