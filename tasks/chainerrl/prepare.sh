# Other defaults for the exponent of priorities, the pull of the exploration noise and the decay of advantages.
sed -i 's/alpha=0\.6,/alpha=0.53,/' chainerrl/replay_buffer.py
sed -i 's/theta=0\.15,/theta=0.19,/' chainerrl/explorers/additive_ou.py
sed -i 's/lambd=0\.95,/lambd=0.91,/' chainerrl/agents/ppo.py chainerrl/agents/trpo.py
