# An example of a Ray cluster for envdeploy on Kubernetes. NOT RUN: it has not been tried on any cluster.
#
# It needs the KubeRay operator, and an image of your own in place of my-envdeploy:latest that holds:
#
#   - envdeploy, your driver's versions of Python and Ray, and what `envdeploy doctor` asks for;
#   - `ray[default]` and wget, for KubeRay's health probes. envdeploy installs only plain `ray`;
#   - `ray[client]`, here and on the driver, if you connect from outside with a ray:// address.
#
# Then, in the head pod:
#
#   export RAY_ADDRESS=127.0.0.1:6379
#   envdeploy doctor --nodes
#   envdeploy run lda --agent oracle --episodes 64 --workers 32 --out runs/lda
#
# Episodes that wait are pending placement groups, for which Ray's autoscaler adds pods. `ray status` lists them.
#
# Ray is started here by KubeRay, not by envdeploy. So it listens on the pods' network, and its head asks the cloud's
# metadata address which cloud it is in. Restrict both with a NetworkPolicy.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: envdeploy
spec:
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2 # KubeRay 1.4 or later
    idleTimeoutSeconds: 600 # A new pod builds its images and fills its package cache again.
  headGroupSpec:
    rayStartParams:
      num-cpus: "0" # No episode is placed on a node that offers no CPU.
      disable-usage-stats: "true"
    template:
      spec:
        restartPolicy: Never
        containers:
          - name: ray-head
            image: my-envdeploy:latest
            env:
              # The driver reads these. What an episode reserves if its task names no limits: here 32 to a pod.
              - {name: ENVDEPLOY_EPISODE_CPUS, value: "0.5"}
              # How long a run waits for a pod that is large enough, before it skips the task.
              - {name: ENVDEPLOY_NODE_WAIT_SECONDS, value: "900"}
            resources:
              requests: {cpu: "2", memory: 8Gi}
              limits: {cpu: "2", memory: 8Gi}
  workerGroupSpecs:
    # For tasks with gpus, add a second group whose limits name nvidia.com/gpu. The native backend also needs a CDI spec
    # in those pods, with paths that exist there: put nvidia-ctk in the image, or name one with ENVDEPLOY_CDI_PATH.
    - groupName: sandboxes
      replicas: 1
      minReplicas: 1 # With 0, `doctor --nodes` has no worker to check, and a vector env needs a longer wait_seconds.
      maxReplicas: 8
      rayStartParams: {}
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          containers:
            - name: ray-worker
              image: my-envdeploy:latest
              # The native backend makes namespaces, cgroups and overlay mounts. Give these pods nodes of their own.
              securityContext:
                privileged: true
                runAsUser: 0
              env:
                - {name: ENVDEPLOY_HOME, value: /var/lib/envdeploy/home}
                - {name: ENVDEPLOY_SCRATCH, value: /var/lib/envdeploy/scratch}
                # Otherwise Ray ends a worker when sandboxes fill the memory, which faults all of its episodes.
                - {name: RAY_memory_monitor_refresh_ms, value: "0"}
                # Otherwise the agent's commands inherit a worker's low priority.
                - {name: RAY_worker_niceness, value: "0"}
              resources:
                requests: {cpu: "16", memory: 64Gi}
                limits: {cpu: "16", memory: 64Gi}
              volumeMounts:
                - {name: envdeploy, mountPath: /var/lib/envdeploy}
          volumes:
            # Layers cannot lie on the container's own overlay, nor on a network disk.
            - name: envdeploy
              emptyDir: {sizeLimit: 200Gi}
