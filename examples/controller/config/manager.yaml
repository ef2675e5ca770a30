# Runs the controller. Set the image, and federate each Azure identity with this service account.
# For the controller's own identity, also set its two IDs and --own-identity-namespaces.
# To serve webhook.yaml too, remove each "#webhook ".
apiVersion: v1
kind: Namespace
metadata:
  name: scaleset-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: scaleset-controller
  namespace: scaleset-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: scaleset-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: scaleset-controller}
subjects:
  - {kind: ServiceAccount, name: scaleset-controller, namespace: scaleset-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: scaleset-controller
  namespace: scaleset-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: scaleset-controller}
subjects:
  - {kind: ServiceAccount, name: scaleset-controller, namespace: scaleset-system}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scaleset-controller
  namespace: scaleset-system
spec:
  selector:
    matchLabels: {app: scaleset-controller}
  template:
    metadata:
      labels: {app: scaleset-controller}
    spec:
      serviceAccountName: scaleset-controller
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
      volumes:
        - name: azure-token
          projected:
            sources:
              - serviceAccountToken:
                  audience: api://AzureADTokenExchange
                  expirationSeconds: 3600
                  path: azure-identity-token
        #webhook - {name: certs, secret: {secretName: scaleset-webhook}}
      containers:
        - name: manager
          image: example.com/azure-machinepool/scaleset-controller:v0.1.0
          args:
            - --azure-cloud=AzurePublicCloud
            - --own-identity-namespaces=scaleset-system
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:9440
            #webhook - --webhook-cert-dir=/certs
          env:
            - {name: AZURE_FEDERATED_TOKEN_FILE, value: /var/run/secrets/azure/tokens/azure-identity-token}
            - name: AZURE_TENANT_ID
              value: "" #variable AZURE_TENANT_ID
            - name: AZURE_CLIENT_ID
              value: "" #variable AZURE_CLIENT_ID
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 9440}
            #webhook - {name: webhook, containerPort: 9443}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
          volumeMounts:
            - {name: azure-token, mountPath: /var/run/secrets/azure/tokens, readOnly: true}
            #webhook - {name: certs, mountPath: /certs, readOnly: true}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
